"""What reading a request gives."""

from dataclasses import dataclass, field
from typing import Any

from agent_reach.planning.spans import Span


@dataclass(frozen=True, slots=True)
class Found:
    value: Any
    """JSON, in its declared spelling and type."""
    start: int
    end: int
    how: str
    """ "pattern", "known value", "identifier", "number", "date", "time", "flag", "name" or "text"."""


@dataclass(frozen=True, slots=True)
class Reading:
    values: dict[str, Found] = field(default_factory=dict)
    others: dict[str, tuple[Found, ...]] = field(default_factory=dict)
    """Further values for an argument that takes one, listed beside the first."""
    doubts: tuple[str, ...] = ()
    """The arguments whose value is a guess."""
    refused: dict[str, Found] = field(default_factory=dict)
    """Values that the request plainly gives and the schema refuses."""
    spans: tuple[Span, ...] = ()
    """All the text that was used: each item of an array, a value said twice, a value that is the default."""


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    start: int
    end: int
