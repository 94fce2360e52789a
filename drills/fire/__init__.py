"""Three servers and three nodes under a schedule of faults, checked against a target that keeps its own ledger."""
