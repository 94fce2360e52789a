"""Joins dates and times into ranges, and opens one end of those that are bounds."""

import re
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, partial

from agent_reach.language.words import any_of, in_every_language, longest_of
from agent_reach.planning.arguments.mentions import Mention
from agent_reach.planning.arguments.periods import moved

_HALF_A_YEAR = timedelta(183)
_JUST_PAST, _SOON = timedelta(31), timedelta(92)
_listed = partial(in_every_language, "dates")


@cache
def _edge(key: str) -> re.Pattern[str]:
    options = longest_of(_listed(f"low_{key}") + _listed(f"high_{key}"))
    return re.compile(rf"(?<![a-z])({options}) ?(?:the )?$" if key == "before" else rf" ?({options})")


def ranges(folded: str, moments: list[Mention], today: date) -> list[Mention]:
    joined: list[Mention] = []
    for moment in moments:
        last = joined[-1] if joined else None
        if last and last.kind == moment.kind and last.unit != "range" and None not in (last.low, moment.high):
            gap = folded[last.end : moment.start].strip().removesuffix(" the")
            opened = folded[max(0, last.start - 16) : last.start].removesuffix("the ").split()[-1:]
            between = gap in in_every_language("numbers", "and") and opened == in_every_language("numbers", "between")
            if gap in _listed("range") or between:
                joined[-1] = _range(last, moment, today)
                continue
        joined.append(moment)
    return joined


def _range(first: Mention, second: Mention, today: date) -> Mention:
    low, high = first.low, second.high
    guess = (first.guess and first.unit != "start") or (second.guess and second.unit != "end")
    if first.kind == "date":
        low, high = _completed(first, second)
        if high < low and (first.yearless or second.yearless):
            low, high, sure = _over_new_year(low, high, first, second, today)
            guess = guess or not sure
    yearless = all(each.yearless or each.weak for each in (first, second))
    return Mention(
        first.kind, first.start, second.end, low, high, "range", guess=guess or high < low, yearless=yearless
    )


def _completed(first: Mention, second: Mention) -> tuple[date, date]:
    """In "2024年3月1日到5日" and "the 1st to the 5th of May", one end takes from the other what it leaves unsaid."""
    low, high = first.low, second.high
    if second.weekless:
        return low, low + timedelta((high - low).days % 7)
    if second.weak:
        return low, moved(high, 12 * (low.year - high.year) + low.month - high.month + (high.day < low.day), "month")
    if first.weak:
        return moved(low, 12 * (high.year - low.year) + high.month - low.month - (high.day < low.day), "month"), high
    if first.yearless:
        return moved(low, high.year - low.year, "year"), high
    return low, _in_year(second, low.year) if second.yearless else high


def _in_year(moment: Mention, year: int) -> date:
    """Its last day in another year, where February may be longer."""
    years = year - moment.high.year
    if moment.is_single:
        return moved(moment.high, years, "year")
    return moved(moment.high + timedelta(1), years, "year") - timedelta(1)


def _over_new_year(low: date, high: date, first: Mention, second: Mention, today: date) -> tuple[date, date, bool]:
    """ "Dec 30 to Jan 2" spans the nearest new year. It is sure if it is short, and dated or close to today."""
    undated = first.yearless and second.yearless
    if today - high < low - today if undated else first.yearless:
        low = moved(low, -1, "year")
    else:
        high = _in_year(second, high.year + 1)
    near = low - _SOON <= today <= high + _JUST_PAST
    return low, high, high - low < _HALF_A_YEAR and (near or not undated)


def bounded(folded: str, moment: Mention, today: date, *, alone: bool) -> Mention:
    """Turns "since March" and "3月之前" into periods with one open end."""
    if moment.unit in ("range", "stretch") or None in (moment.low, moment.high):
        return moment
    match = _edge("after").match(folded, moment.end)
    if not match and alone and (dating := _dating(folded, moment, today)):
        return replace(moment, start=dating.start())
    match = match or _edge("before").search(folded, max(0, moment.start - 20), moment.start)
    if not match:
        return moment
    word = match[1]
    is_low = word in _listed("low_before") or word in _listed("low_after")
    edge, strict = moment.low if is_low else moment.high, word in _listed("strict")
    # "Before the end of March" runs to its last day, and "since the start of March" from its first.
    outer = moment.unit == ("start" if is_low else "end")
    if moment.kind == "date" and strict and not outer:
        edge = moment.high + timedelta(1) if is_low else moment.low - timedelta(1)
    start, end = min(moment.start, match.start()), max(moment.end, match.end())
    low, high = (edge, None) if is_low else (None, edge)
    guess = moment.guess and not (outer and not (strict and is_low))
    return replace(moment, start=start, end=end, low=low, high=high, guess=guess, leans=None)


def _dating(folded: str, moment: Mention, today: date) -> re.Match[str] | None:
    """The "from" of "orders from March" and "from yesterday". That of "from March 5" or "from next week" is a start."""
    if moment.kind != "date" or any_of("dates", "continuing").match(folded, moment.end):
        return None
    numbered = any(map(str.isdigit, folded[moment.start : moment.end]))
    if (numbered or moment.low >= today) if moment.is_single else moment.low > today:
        return None
    return any_of("dates", "dating").search(folded, max(0, moment.start - 20), moment.start)
