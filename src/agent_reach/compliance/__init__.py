"""Checking a record against a regulation. `reach node agent_reach.compliance.checker:agent` serves a Checker."""
