"""What happened in one cycle, and what its record gets wrong."""

from dataclasses import dataclass
from datetime import date, timedelta

CHART_FAULTS = ("mention", "pie", "empty_axes", "pressure", "wrong_page")
BREAKS = {
    **dict.fromkeys(CHART_FAULTS, "curve"),
    "no_operator": "operator",
    "no_reviewer": "reviewer",
    "no_stamp": "stamp",
    "no_batch": "batch",
    "no_date": "date",
    "bad_temperature": "temperature",
    "bad_duration": "duration",
    "no_table": "table",
    "no_statement": "statement",
}
"""The element that each fault takes away."""


@dataclass(frozen=True)
class Facts:
    language: str
    faults: frozenset
    serial: str
    day: date
    temperature: float
    duration: int

    @classmethod
    def draw(cls, rng, language, faults, cycle):
        """`cycle` is the least and the greatest temperature allowed, and the least minutes."""
        low, high, minutes = cycle
        day = date(2026, 1, 5) + timedelta(rng.randrange(300))
        temperature = rng.choice([low, *(rng.uniform(low + 0.2, high - 0.2) for _ in range(6))])
        if "bad_temperature" in faults:
            temperature = rng.choice([low - 0.2, low - 0.4, high + 0.3])
        duration = minutes - 1 if "bad_duration" in faults else minutes + rng.randrange(5)
        serial = f"{day:%y%m%d}{rng.randrange(1, 30):02}"
        return cls(language, frozenset(faults), serial, day, round(temperature, 1), duration)

    def has(self, element):
        return all(BREAKS[fault] != element for fault in self.faults)

    def batch(self, prefix):
        return prefix + self.serial if self.has("batch") else ""

    def date(self, pattern):
        return self.day.strftime(pattern) if self.has("date") else ""

    @property
    def chart(self):
        """What stands in the chart's place."""
        return next((fault for fault in CHART_FAULTS[:4] if fault in self.faults), "curve")

    def trace(self, rng):
        """Minutes and degrees, or kilopascals if the chart is of pressure."""
        start, top = (0, 1.9 * self.temperature - 120) if self.chart == "pressure" else (24, self.temperature)
        rise, points = rng.randint(10, 16), []
        for minute in (half / 2 for half in range(2 * (rise + self.duration + 16))):
            share = 1 - max(0, 1 - minute / rise) ** 1.6
            share *= 0.2 + 0.8 * 0.85 ** max(0, minute - rise - self.duration)
            points.append((minute, start + (top - start) * share + rng.uniform(-0.2, 0.2)))
        return points
