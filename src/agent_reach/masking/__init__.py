"""Personal data and keys, replaced by their kind."""

from agent_reach.masking.detectors import mask

__all__ = ["mask"]
