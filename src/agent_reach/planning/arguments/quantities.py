"""Numbers as people say them: with a unit, as a bound, or as a range."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial

from agent_reach.language.numerals import numeral, worth
from agent_reach.language.text import has_han
from agent_reach.language.words import by_word, in_every_language, longest_of, table
from agent_reach.planning.arguments.mentions import Mention

_listed = partial(in_every_language, "numbers")


@cache
def units() -> dict[str, str]:
    """Each unit's glossary key."""
    return {unit: f"#{meaning}" for unit, meaning in by_word("numbers", "units").items()}


@cache
def _quantity() -> re.Pattern[str]:
    def one(*keys: str) -> str:
        return longest_of(word for key in keys for word in _listed(key))

    unit, sign = longest_of(units()), one("signs")
    return re.compile(
        rf"(?:(?<![a-z0-9])|(?![a-z0-9-]))"
        rf"(?:(?P<before>{one('low_before', 'high_before', 'rank', 'between')})(?: |(?<=[a-z])-)?)?"
        rf"(?P<minus>-|{one('minus')} ?)?(?P<sign>{sign} ?)?(?P<first>{numeral()})"
        rf"(?:(?: ?(?P<first_unit>{unit}))? ?(?:{one('range')}|(?P<and>{one('and')})) ?{sign}?(?P<second>{numeral()}))?"
        rf"(?P<plus>\+)?(?:[ -]?(?P<unit>{unit}))?(?: ?(?P<after>{one('low_after', 'high_after')}))?"
    )


def find_quantities(folded: str) -> Iterator[Mention]:
    at = 0
    while match := _quantity().search(folded, at):
        if match["and"] and match["before"] not in _listed("between"):
            match = _quantity().match(folded, match.start(), match.start("and")) or match
        at = match.end()
        if mention := _mention(match):
            yield mention


def _mention(match: re.Match[str]) -> Mention | None:
    first, before = match["first"], match["before"]
    unit = "#money" if match["sign"] else units().get(match["unit"] or match["first_unit"])
    if before in _listed("rank"):
        unit = "#count"
    plain = not (before or match["after"] or match["second"])
    if has_han(first[0]) and plain and not unit and not (len(first) > 1 and table("numbers", "scales").keys() & first):
        return None  # the 三 of 张三
    low = high = -worth(first) if match["minus"] else worth(first)
    if match["second"]:
        high = worth(match["second"])
        low = _shared_scale(low, high, match["second"])
    elif not match["minus"] and (rough := _roughly(first)):
        low, high = rough
    ends: list[int | float | None] = [_as_json(low), _as_json(high)]
    if not match["second"]:
        if match["plus"] or match["after"] in _listed("low_after"):
            ends[1] = None
        elif match["after"] or before in _listed("high_before"):
            ends[0] = None
        elif before in _listed("low_before"):
            ends[1] = None
    bounded = None in ends or bool(match["second"])
    weak = first in _listed("articles") and (not unit or (not bounded and unit in ("#count", "#people")))
    return Mention("number", match.start(), match.end(), ends[0], ends[1], unit, weak, guess=low > high)


def _roughly(numeral: str) -> tuple[Fraction, Fraction] | None:
    """Two digits in succession are a range: "三四百" is 300 to 400, and "十五六" is 15 to 16."""
    digits = table("numbers", "digits")
    places = [at for at in range(len(numeral) - 1) if numeral[at] in digits and numeral[at + 1] in digits]
    if len(places) != 1 or any(point in numeral for point in _listed("point")):
        return None
    [at] = places
    if not 0 < digits[numeral[at]] == digits[numeral[at + 1]] - 1:
        return None
    return worth(numeral[: at + 1] + numeral[at + 2 :]), worth(numeral[:at] + numeral[at + 1 :])


def _shared_scale(low: Fraction, high: Fraction, second: str) -> Fraction:
    """In "3到5万" the scale belongs to both ends."""
    for word, scale in (table("numbers", "scales") | table("numbers", "suffixes")).items():
        if scale > 10 and second.endswith(word) and low * scale <= high:
            return Fraction(low * scale)
    return low


def _as_json(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 else float(number)
