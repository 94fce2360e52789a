"""Arithmetic on the calendar."""

from datetime import date, timedelta

MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
Period = tuple[date, date, str]

_THIRDS = {"start": 0, "early": 0, "first ten": 0, "middle": 1, "second ten": 1, "end": 2, "late": 2, "last ten": 2}


def moved(day: date, count: int, unit: str) -> date:
    if unit not in MONTHS:
        return day + timedelta(count * (1 if unit == "day" else 7))
    year, month = divmod(day.year * 12 + day.month - 1 + count * MONTHS[unit], 12)
    last = date(year + (month == 11), (month + 1) % 12 + 1, 1) - timedelta(1)
    return last.replace(day=min(day.day, last.day))


def around(day: date, unit: str) -> Period:
    """The week, month or other unit of the calendar that holds a day."""
    if unit == "day":
        return day, day, unit
    if unit not in MONTHS:
        monday = day - timedelta(day.weekday())
        return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6), unit
    first = date(day.year, day.month - (day.month - 1) % MONTHS[unit], 1)
    return first, moved(first, 1, unit) - timedelta(1), unit


def portion(period: Period, name: str) -> tuple[Period, bool]:
    """A third or a half of a period, and whether its ends are a guess: 中旬 has fixed days, and "mid" has none."""
    first, last, unit = period
    if unit in ("day", "weekend"):
        return period, unit != "day"
    index, parts = (_THIRDS[name], 3) if name in _THIRDS else (int(name == "second half"), 2)
    months = MONTHS.get(unit, 1)
    step, by = (months // parts, "month") if months % parts == 0 else (30 * months // parts, "day")
    step = 7 // parts if unit == "week" else step
    end = last if index == parts - 1 else moved(first, step * (index + 1), by) - timedelta(1)
    fixed = name.endswith("ten") if unit == "month" else name.endswith("half") and by == "month"
    return (moved(first, step * index, by), end, name if name in ("start", "end") else "portion"), not fixed
