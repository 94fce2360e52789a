"""The production checklist: twelve faults and loads, each put to real processes."""
