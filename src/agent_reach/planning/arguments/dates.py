"""Dates, periods and times of day, relative to a given moment."""

import re
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from typing import Any

from agent_reach.language.words import in_every_language
from agent_reach.planning.arguments.date_rules import Slots, match_rules
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.numerals import any_of
from agent_reach.planning.arguments.reading import Cover

_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_Period = tuple[date, date, str]


def find_moments(folded: str, today: date) -> list[Mention]:
    found = [
        mention
        for kind, match, slots in match_rules(folded)
        if (mention := _time(match, slots) if kind == "times" else _date(match, slots, today))
    ]
    if not found:
        return []
    days = _longest([each for each in found if each.kind == "date"], len(folded))
    # In "明晚8点" and "tonight at 8", one word belongs to both the date and the time. The date keeps it.
    ends = {at: day.end for day in days for at in range(day.start, day.end)}
    times = [replace(each, start=ends.get(each.start, each.start)) for each in found if each.kind == "time"]
    kept = _longest(days + [each for each in times if each.start < each.end], len(folded))
    return [_bounded(folded, each) for each in _ranges(folded, kept)]


def _longest(moments: list[Mention], length: int) -> list[Mention]:
    cover, kept = Cover(length), []
    for moment in sorted(moments, key=lambda moment: (moment.start - moment.end, moment.guess)):
        if not cover.touches(moment.start, moment.end):
            cover.add(moment.start, moment.end)
            kept.append(moment)
    return sorted(kept, key=lambda moment: moment.start)


def _time(match: re.Match[str], slots: Slots) -> Mention | None:
    hour: int = slots["hour" if "hour" in slots else "clock"]
    part = slots.get("part")
    if hour > 24 or slots.get("minute", 0) > 59 or match[0] in _listed("idioms"):
        return None
    guess = part is None and 1 <= slots.get("hour", 0) <= 11 and ":" not in match[0]
    if part in ("am", "night") and hour == 12:
        hour = 0
    elif (part == "pm" and hour < 12) or (part == "noon" and hour < 6) or (part == "night" and 5 <= hour < 12):
        hour += 12
    minutes = (hour * 60 + slots.get("minute", 0) + slots.get("fraction", 0)) % 1440
    clock = f"{minutes // 60:02}:{minutes % 60:02}"
    return Mention("time", *match.span(), clock, clock, guess=guess)


def _date(match: re.Match[str], slots: Slots, today: date) -> Mention | None:
    guess = False
    if "either" in slots:
        one, other = slots["either"], slots["other"]
        slots["month"], slots["day"] = (one, other) if one <= 12 else (other, one)
        guess = one != other and max(one, other) <= 12
    if "month_name" in slots:
        slots["month"] = slots["month_name"]
    try:
        first, last, unit = _relative(slots, today) or _named(slots, today)
    except (ValueError, OverflowError):
        # A day that no calendar has is still a condition: it stays, to be reported as unread.
        return Mention("date", *match.span(), None, None)
    yearless = "month" in slots and not slots.keys() & {"year", "shift"}
    return Mention("date", *match.span(), first, last, unit, slots.keys() == {"day"}, guess, yearless)


def _relative(slots: Slots, today: date) -> _Period | None:
    if "today" in slots:
        return _around(today + timedelta(slots["today"]), "day")
    if "weekday" in slots:
        ahead = slots["weekday"] - today.weekday()
        return _around(today + timedelta(ahead + 7 * slots["shift"] if "shift" in slots else ahead % 7), "day")
    if (unit := slots.get("unit")) is None:
        return None
    if "back" in slots or len(slots) == 1:
        return _moved(today, -slots.get("back", 1), unit) + timedelta(1), today, "stretch"
    if "ahead" in slots:
        return today, _moved(today, slots["ahead"], unit) - timedelta(1), "stretch"
    if "shift" in slots:
        return _around(_moved(today, slots["shift"], unit), unit)
    return _around(_moved(today, slots.get("later", 0) - slots.get("ago", 0), unit), "day")


def _named(slots: Slots, today: date) -> _Period:
    shift = slots.get("shift", 0)
    year = slots.get("year", today.year + shift)
    for unit in ("quarter", "half"):
        if unit in slots:
            return _around(date(year, slots[unit] * _MONTHS[unit], 1), unit)
    if "last_day" in slots:
        return date(year, slots["month"], slots["day"]), date(year, slots["month"], slots["last_day"]), "range"
    if "month" in slots:
        return _around(date(year, slots["month"], slots.get("day", 1)), "day" if "day" in slots else "month")
    if "day" in slots:
        return _around(_moved(today, shift, "month").replace(day=slots["day"]), "day")
    return _around(date(year, 1, 1), "year")


def _moved(day: date, count: int, unit: str) -> date:
    if unit not in _MONTHS:
        return day + timedelta(count * (1 if unit == "day" else 7))
    year, month = divmod(day.year * 12 + day.month - 1 + count * _MONTHS[unit], 12)
    last = date(year + (month == 11), (month + 1) % 12 + 1, 1) - timedelta(1)
    return last.replace(day=min(day.day, last.day))


def _around(day: date, unit: str) -> _Period:
    """The week, month or other unit of the calendar that holds a day."""
    if unit == "day":
        return day, day, unit
    if unit not in _MONTHS:
        monday = day - timedelta(day.weekday())
        return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6), unit
    first = date(day.year, day.month - (day.month - 1) % _MONTHS[unit], 1)
    return first, _moved(first, 1, unit) - timedelta(1), unit


@cache
def _listed(key: str) -> list[str]:
    return in_every_language("dates", key)


@cache
def _edge(key: str) -> re.Pattern[str]:
    options = any_of(_listed(f"low_{key}") + _listed(f"high_{key}"))
    return re.compile(rf"(?<![a-z])({options}) ?(?:the )?$" if key == "before" else rf" ?({options})")


def _ranges(folded: str, moments: list[Mention]) -> list[Mention]:
    joined: list[Mention] = []
    for moment in moments:
        last = joined[-1] if joined else None
        if last and last.kind == moment.kind and last.unit != "range" and None not in (last.low, moment.high):
            gap = folded[last.end : moment.start].strip()
            opened = folded[max(0, last.start - 12) : last.start].split()[-1:]
            between = gap in in_every_language("numbers", "and") and opened == in_every_language("numbers", "between")
            if gap in _listed("range") or between:
                low, high = _range_ends(last, moment)
                guess = last.guess or moment.guess or high < low
                joined[-1] = replace(last, end=moment.end, low=low, high=high, unit="range", guess=guess)
                continue
        joined.append(moment)
    return joined


def _range_ends(first: Mention, second: Mention) -> tuple[Any, Any]:
    """In "2024年3月1日到5日" and "the 1st to the 5th of May", one end takes from the other what it leaves unsaid."""
    low, high = first.low, second.high
    if first.kind == "date" and {first.unit, second.unit} <= {"day", "month"}:
        if second.weak:
            high = _moved(high, 12 * (low.year - high.year) + low.month - high.month + (high.day < low.day), "month")
        elif first.weak:
            low = _moved(low, 12 * (high.year - low.year) + high.month - low.month - (high.day < low.day), "month")
        elif first.yearless != second.yearless:
            low, high = (
                (_moved(low, high.year - low.year, "year"), high)
                if first.yearless
                else (low, _moved(high, low.year - high.year, "year"))
            )
    return low, high


def _bounded(folded: str, moment: Mention) -> Mention:
    """Turns "since March" and "3月之前" into periods with one open end."""
    if moment.unit in ("range", "stretch") or moment.low is None:
        return moment
    match = _edge("after").match(folded, moment.end)
    match = match or _edge("before").search(folded, max(0, moment.start - 20), moment.start)
    if not match:
        return moment
    word = match[1]
    is_low = word in _listed("low_before") or word in _listed("low_after")
    edge = moment.low if is_low else moment.high
    if moment.kind == "date" and word in _listed("strict"):
        edge = moment.high + timedelta(1) if is_low else moment.low - timedelta(1)
    start, end = min(moment.start, match.start()), max(moment.end, match.end())
    return replace(moment, start=start, end=end, low=edge if is_low else None, high=None if is_low else edge)
