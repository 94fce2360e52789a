"""Fits the constants in `agent_reach.routing.blend`."""
