"""A request read in the light of its conversation."""
