"""Dates, periods and times of day, relative to a given moment."""

import re
from dataclasses import replace
from datetime import date, timedelta

from agent_reach.language.words import in_every_language, table
from agent_reach.planning.arguments.date_ranges import bounded, ranges
from agent_reach.planning.arguments.date_rules import Slots, match_rules
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.periods import MONTHS, Period, around, moved, portion
from agent_reach.planning.spans import apart

_DAWN = "05:00"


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
    joined = ranges(folded, kept, today)
    alone = sum(each.kind == "date" for each in joined) == 1
    for index, moment in enumerate(joined):
        if moment.kind == "date" and moment.low and moment.is_single:
            near = [each for each in joined[max(0, index - 1) : index + 2] if alone or _gap(each, moment) <= 5]
            joined[index] = _past_midnight(folded, moment, near)
    return [bounded(folded, each, today, alone=alone) for each in joined]


def _gap(one: Mention, other: Mention) -> int:
    return max(one.start - other.end, other.start - one.end)


def _past_midnight(folded: str, day: Mention, near: list[Mention]) -> Mention:
    """ "今晚12点" and "tonight at 1 am" fall on tomorrow's date. "Friday at midnight" probably falls on Saturday's."""
    clock = next((each for each in near if each.kind == "time" and each.is_single and each.low < _DAWN), None)
    if clock is None:
        return day
    nights = tuple(word for word, part in table("dates", "part").items() if part == "night")
    nightly = folded.endswith(nights, day.start, day.end) or folded[day.end : clock.start].strip().startswith(nights)
    if not (nightly or clock.overnight):
        return day
    sure = nightly or (clock.low < "01:00" and any(map(str.isnumeric, folded[clock.start : clock.end])))
    return replace(day, low=day.low + timedelta(1), high=day.low + timedelta(1), guess=day.guess or not sure)


def _longest(moments: list[Mention], length: int) -> list[Mention]:
    return apart(sorted(moments, key=lambda moment: (moment.start - moment.end, moment.guess)), length)


def _time(match: re.Match[str], slots: Slots) -> Mention | None:
    hour: int = slots["hour" if "hour" in slots else "clock"]
    part = slots.get("part")
    if hour > 24 or slots.get("minute", 0) > 59 or match[0] in in_every_language("dates", "idioms"):
        return None
    guess = part is None and 1 <= slots.get("hour", 0) <= 11 and ":" not in match[0]
    overnight = part == "night" or hour == 24 or slots.get("clock") == 0
    if part in ("am", "night") and hour == 12:
        hour = 0
    elif (part == "pm" and hour < 12) or (part == "noon" and hour < 6) or (part == "night" and 5 <= hour < 12):
        hour += 12
    minutes = (hour * 60 + slots.get("minute", 0) + slots.get("fraction", 0)) % 1440
    clock = f"{minutes // 60:02}:{minutes % 60:02}"
    return Mention("time", *match.span(), clock, clock, guess=guess, overnight=overnight)


def _date(match: re.Match[str], slots: Slots, today: date) -> Mention | None:
    guess = False
    if "either" in slots:
        one, other = slots["either"], slots["other"]
        slots["month"], slots["day"] = (one, other) if one <= 12 else (other, one)
        guess = one != other and max(one, other) <= 12
    if "month_name" in slots:
        slots["month"] = slots["month_name"]
    try:
        if slots.keys() & {"way", "onward", "later"}:
            return _distant(match, slots, today)
        period = _relative(slots, today) or _named(slots, today)
        if "portion" in slots:
            period, guess = portion(period, slots["portion"])
    except (ValueError, OverflowError):
        # A day that no calendar has is still a condition: it stays, to be reported as unread.
        return Mention("date", *match.span(), None, None)
    yearless = "month" in slots and not slots.keys() & {"year", "shift"}
    weak, weekless = slots.keys() == {"day"}, slots.keys() == {"weekday"}
    guess = guess or slots.get("last_day", 31) < slots.get("day", 0)
    first, last, unit = period
    return Mention("date", *match.span(), first, last, unit, weak, guess, yearless, weekless)


def _distant(match: re.Match[str], slots: Slots, today: date) -> Mention:
    """A day at some distance from today, or all the days that are further or nearer than that."""
    way: int = slots.get("way") or slots.get("onward", 1)
    count: int = slots.get("count" if "count" in slots else "later", 1)
    day = moved(today, way * count, slots["unit"])
    low: date | None
    high: date | None
    if "beyond" in slots:
        day += timedelta(way * slots["beyond"])
        low, high = (day, None) if way > 0 else (None, day)
    elif "within" in slots:
        low, high = sorted((today, day - timedelta(way * slots["within"])))
    else:
        moment = Mention("date", *match.span(), day, day, "day", guess="roughly" in slots, rough=slots["unit"] != "day")
        return replace(moment, leans="low" if way > 0 else "high") if "onward" in slots else moment
    return Mention("date", *match.span(), low, high, "range")


def _relative(slots: Slots, today: date) -> Period | None:
    if "today" in slots:
        return around(today + timedelta(slots["today"]), "day")
    if "weekday" in slots:
        ahead = slots["weekday"] - today.weekday()
        return around(today + timedelta(ahead + 7 * slots["shift"] if "shift" in slots else ahead % 7), "day")
    if (unit := slots.get("unit")) is None:
        return None
    if "back" in slots or len(slots) == 1:
        return moved(today, -slots.get("back", 1), unit) + timedelta(1), today, "stretch"
    if "ahead" in slots:
        return today, moved(today, slots["ahead"], unit) - timedelta(1), "stretch"
    return around(moved(today, slots.get("shift", 0), unit), unit)


def _named(slots: Slots, today: date) -> Period:
    shift = slots.get("shift", 0)
    year = slots.get("year", today.year + shift)
    for unit in ("quarter", "half"):
        if unit in slots:
            return around(date(year, slots[unit] * MONTHS[unit], 1), unit)
    if "last_day" in slots:
        first = date(year, slots["month"], slots["day"])
        return first, moved(first, slots["last_day"] < first.day, "month").replace(day=slots["last_day"]), "range"
    if "month" in slots:
        return around(date(year, slots["month"], slots.get("day", 1)), "day" if "day" in slots else "month")
    if "day" in slots:
        return around(moved(today, shift, "month").replace(day=slots["day"]), "day")
    return around(date(year, 1, 1), "year")
