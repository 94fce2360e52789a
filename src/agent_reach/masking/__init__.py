"""Personal data and keys, replaced by their kind."""

from agent_reach.masking.detectors import mask
from agent_reach.masking.masker import PRIVATE, Masker, marked, redacted, text_of

__all__ = ["PRIVATE", "Masker", "marked", "mask", "redacted", "text_of"]
