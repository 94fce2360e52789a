"""The first-day checks of a project. None of them makes a write, or touches a stored run."""

from agent_reach.doctor.diagnosis import diagnose

__all__ = ["diagnose"]
