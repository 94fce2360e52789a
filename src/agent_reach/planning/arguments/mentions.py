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
    weekless: bool = False
    """A weekday, with no word for its week."""
    leans: Side | None = None
    """The end of a period that a single day would be, as "三天以前" is the last."""
    rough: bool = False
    """A day that stands for the time around it, as "two years ago" does."""
    overnight: bool = False
    """A time after the midnight that ends the day named with it."""

    @property
    def is_single(self) -> bool:
        return bool(self.low == self.high)

    @property
    def value(self) -> Any:
        return self.high if self.low is None else self.low
