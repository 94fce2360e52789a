"""Dates, periods and times of day, relative to a given moment. The rules are data, in `dates.toml`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from typing import Any

from agent_reach.language.text import has_han
from agent_reach.language.words import LANGUAGES, in_every_language, words
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.numerals import any_of, worth
from agent_reach.planning.arguments.reading import Cover

_SLOT = re.compile(r"(?<!\(\?)<([a-z_]+)>")
_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_Slots = dict[str, Any]
_Period = tuple[date, date, str]


def find_moments(folded: str, today: date) -> list[Mention]:
    found = [mention for mention in _matches(folded, today) if mention]
    cover, kept = Cover(len(folded)), []
    for mention in sorted(found, key=lambda mention: mention.start - mention.end):
        # "明晚8点" and "this evening at 8" share a word between the date and the time.
        if mention.kind == "time" and not cover.holds(mention.start, mention.end):
            clash = cover.touches(mention.start + 1, mention.end)
        else:
            clash = cover.touches(mention.start, mention.end - has_han(folded[mention.end - 1]))
        if not clash:
            cover.add(mention.start, mention.end)
            kept.append(mention)
    return [_bounded(folded, each) for each in _ranges(folded, sorted(kept, key=lambda each: each.start))]


def _matches(folded: str, today: date) -> Iterator[Mention | None]:
    for language in LANGUAGES:
        if language == "zh" and not has_han(folded):
            continue
        for kind, rule, tables in _rules(language):
            for match in rule.finditer(folded):
                slots = {}
                for group, text in match.groupdict().items():
                    if text is not None:
                        name = group.rstrip("0123456789")
                        slots[name] = tables[name][text] if name in tables else int(worth(text))
                yield _time(match, slots) if kind == "times" else _date(match, slots, today)


@cache
def _rules(language: Any) -> list[tuple[str, re.Pattern[str], dict[str, Any]]]:
    data = words(language, "dates")
    tables = {name: value for name, value in data.items() if isinstance(value, dict)}
    numbers = words(language, "numbers")
    digits = list(numbers["digits"])
    if has_han(digits[0]):
        ten = "".join(word for word, scale in numbers["scales"].items() if scale == 10)
        spelt = f"[{''.join(digits)}{ten}]{{1,3}}"
        year = f"(?:19|20)[0-9]{{2}}|[{''.join(digits)}]{{4}}"
    else:
        spelt, year = any_of(digits), "(?:19|20)[0-9]{2}"

    def slot(match: re.Match[str]) -> str:
        name = match[1]
        if name in tables:
            body = "|".join(map(re.escape, sorted(tables[name], key=len, reverse=True)))
        else:
            body = year if name == "year" else f"[0-9]{{1,3}}(?![0-9])|{spelt}"
        return f"(?P<{name}{match.start()}>{body})"

    before = "(?<![0-9])" if has_han(digits[0]) else r"(?<![a-z0-9])(?<![a-z0-9][-_])(?<![0-9][.:/])"
    after = "" if has_han(digits[0]) else "(?![a-z0-9])"
    return [
        (kind, re.compile(f"{before}(?:{_SLOT.sub(slot, rule)}){after}"), tables)
        for kind in ("dates", "times")
        for rule in data[kind]
    ]


def _time(match: re.Match[str], slots: _Slots) -> Mention | None:
    hour, part = slots.get("hour", slots.get("clock", 0)), slots.get("part")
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


def _date(match: re.Match[str], slots: _Slots, today: date) -> Mention | None:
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


def _relative(slots: _Slots, today: date) -> _Period | None:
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


def _named(slots: _Slots, today: date) -> _Period:
    shift = slots.get("shift", 0)
    year = slots.get("year", today.year + shift)
    for unit in ("quarter", "half"):
        if unit in slots:
            return _around(date(year, slots[unit] * _MONTHS[unit], 1), unit)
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
