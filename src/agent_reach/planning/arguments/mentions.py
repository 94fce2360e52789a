"""A stretch of a request that could be some argument's value."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["number", "date", "time", "code", "email", "url", "quote", "name", "reason"]
Side = Literal["low", "high"]


@dataclass(frozen=True, slots=True)
class Mention:
    kind: Kind
    start: int
    end: int
    low: Any
    high: Any
    """The two ends of a range or period. A single value has equal ends, and a bound has one that is `None`."""
    unit: str | None = None
    """A glossary key. For a date, how much of the calendar it names: "day", "month", "year" and so on."""
    weak: bool = False
    """Probably no value at all, as in "一个" or "the red one". For a date, a day with no month."""
    guess: bool = False
    """It can be read in more than one way."""
    yearless: bool = False

    @property
    def is_single(self) -> bool:
        return bool(self.low == self.high)

    @property
    def value(self) -> Any:
        return self.high if self.low is None else self.low
