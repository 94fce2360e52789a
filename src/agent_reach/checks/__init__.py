"""Compliance checks on a center."""

from agent_reach.checks.office import Checks

__all__ = ["Checks"]
