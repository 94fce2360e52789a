"""Numbers with their units, as records write them."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from agent_reach.compliance.judging.wording import folded, listed
from agent_reach.language.text import HAN
from agent_reach.language.words import by_word

_SCALES: dict[str, dict[str, float]] = {
    "temperature": {"℃": 1, "℉": 5 / 9, "K": 1},
    "duration": {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86_400, "week": 604_800},
    "age": {"month": 1, "year": 12},
    "pressure": {
        "Pa": 1,
        "hPa": 100,
        "kPa": 1e3,
        "MPa": 1e6,
        "mbar": 100,
        "bar": 1e5,
        "psi": 6894.757,
        "mmHg": 133.322,
    },
    "length": {"nm": 1e-3, "μm": 1, "mm": 1e3, "cm": 1e4, "m": 1e6},
    "mass": {"μg": 1, "mg": 1e3, "g": 1e6, "kg": 1e9},
    "volume": {"μL": 1, "mL": 1e3, "L": 1e6},
    "percent": {"%": 1},
    "share": {"ppb": 1e-3, "ppm": 1, "μg/g": 1, "mg/kg": 1, "mg/g": 1e3},
    "concentration": {"μg/L": 1e-3, "μg/mL": 1, "mg/L": 1, "mg/mL": 1e3, "g/L": 1e3},
    "dose": {"Gy": 1, "kGy": 1e3},
    "force": {"N": 1, "kN": 1e3},
}
_ZEROS = {"℉": 32, "K": 273.15}
_SIGNS = {"°c": "℃", "° c": "℃", "c": "℃", "oc": "℃", "°f": "℉", "° f": "℉", "f": "℉", "%rh": "%", "% rh": "%"}
_UNITS = {unit: (dimension, scale) for dimension, units in _SCALES.items() for unit, scale in units.items()}
_POWERS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_DIGITS = (
    r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|[1-9]\d?(?: \d{3})+(?![\d.])"
    r"|\d+(?:\.\d+|,\d{1,2}(?![\d.])|(?<=\b0),\d+)?|\.\d+)"
)
_POWER = r"(?:e[-+]?\d{1,2}|\s?[x×*]\s?10(?:\^-?\d{1,2}|⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,2}))?"
_NO_AMOUNT = re.compile(
    r"\d{4}\s*[-/.年]\s*\d\d?\s*[-/.月]\s*\d\d?日?|\b\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d(?::\d\d)?|#\s?\d+|\d+\s?[#号]|[-=]+>"
    r"|(?<![a-z\d])(?<!\d )[a-z]+-?\d[a-z\d-]*",
    re.ASCII,
)

Shape = Literal["point", "range", "tolerance", "bound"]


@dataclass(frozen=True)
class Amount:
    low: float
    high: float
    unit: str
    shape: Shape
    start: int
    end: int


@cache
def _spellings() -> dict[str, str]:
    spellings = {unit.lower(): unit for unit in _UNITS} | {unit.lower().replace("μ", "u"): unit for unit in _UNITS}
    return spellings | by_word("judging", "units") | _SIGNS


def unit_named(text: str) -> str:
    """Our spelling of a unit, or its own if it is not one of ours."""
    text = folded(text).strip()
    return _spellings().get(text, text.replace(" ", "").replace("³", "3").replace("²", "2"))


def dimension(unit: str) -> str | None:
    return _UNITS[unit][0] if unit in _UNITS else None


def converted(number: float, unit: str, to: str) -> float | None:
    if unit == to:
        return number
    if dimension(unit) is None or dimension(unit) != dimension(to):
        return None
    exact = (number - _ZEROS.get(unit, 0)) * _UNITS[unit][1] / _UNITS[to][1] + _ZEROS.get(to, 0)
    return float(f"{round(exact, 12):.12g}")


@cache
def _amount(own_unit: str) -> re.Pattern[str]:
    known = "|".join(map(re.escape, sorted({*_spellings(), own_unit} - {""}, key=len, reverse=True)))
    per = rf"(?:/[a-z{HAN}][a-z23²³]*)?"
    unknown = rf"(?!{listed('no_unit').pattern}\b)[a-zμ]+{per}"
    unit = rf"(?:{known}){per}(?![a-z/])|(?:{known})(?=/\W*\d)|{unknown}"
    number = rf"(?:[-+]\s?|{listed('minus').pattern})?{_DIGITS}{_POWER}"
    return re.compile(
        rf"(?:(?P<least>[>≥≧⩾]=?|{listed('at_least').pattern})|(?P<most>[<≤≦⩽]=?|{listed('at_most').pattern}))?\s?"
        rf"(?<![\d.])(?P<first>{number})[\s_]{{0,9}}(?P<unit>{unit})?"
        rf"(?:\s?(?:(?P<about>±|\+/?-)|~|-|{listed('until').pattern})\s?(?P<second>{number})\)?\s?(?P<last>{unit})?)?"
        rf"(?:\s?(?:(?P<more>{listed('or_more').pattern})|(?P<less>{listed('or_less').pattern}))(?![\s:.]*-?\d))?"
    )


def _number(text: str) -> float:
    text = re.sub(r"[x×*]10\^?", "e", listed("minus").sub("-", text).replace(" ", "")).translate(_POWERS)
    thousands = re.match(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?!\d)", text)
    return float(text.replace(",", "" if thousands else "."))


def amounts_in(text: str, own_unit: str = "") -> list[Amount]:
    """Those of folded text. Dates, times of day and codes are none. `own_unit` is one more unit to know."""
    text = _NO_AMOUNT.sub(lambda found: "|" * len(found[0]), text)
    text = listed("numbered").sub(lambda found: "|" * len(found[0]), text)
    amounts: list[Amount] = []
    for found in _amount(folded(own_unit)).finditer(text):
        amount = _read(found)
        last = amounts[-1] if amounts else None
        if last and not text[last.end : amount.start].strip() and (whole := _joined(last, amount)):
            amounts[-1] = whole
        else:
            amounts.append(amount)
    return amounts


def _read(found: re.Match[str]) -> Amount:
    first, unit, last = _number(found["first"]), unit_named(found["unit"] or ""), unit_named(found["last"] or "")
    start = found.end() - len(found[0].lstrip())
    place = start, start + len(found[0].strip(" _"))
    if not found["second"]:
        low = -math.inf if found["most"] or found["less"] else first
        high = math.inf if found["least"] or found["more"] else first
        return Amount(low, high, unit, "point" if low == high else "bound", *place)
    second = _number(found["second"])
    if found["about"]:
        spread = abs(first * second / 100 if last == "%" and unit not in ("", "%") else second)
        return Amount(round(first - spread, 9), round(first + spread, 9), unit or last, "tolerance", *place)
    if unit and last and (same := converted(second, last, unit)) is not None:
        second = same
    return Amount(min(first, second), max(first, second), unit or last, "range", *place)


def _joined(first: Amount, second: Amount) -> Amount | None:
    """1 h 30 min is one duration."""
    if (first.unit, second.unit) not in (("d", "h"), ("h", "min"), ("min", "s")) or first.shape != "point":
        return None
    whole = (converted(first.low, first.unit, second.unit) or 0) + second.low
    return replace(second, low=whole, high=whole, start=first.start) if second.shape == "point" else None


def is_unit(text: str) -> bool:
    return dimension(unit_named(text.strip(" _()[]"))) is not None


def unit_in(text: str, own_unit: str = "") -> str:
    """The unit that a heading gives its values, as in "(℃)" or "/kPa", or that a cell holds alone."""
    for part in (text, *re.findall(r"[(\[]([^()\[\]]+)[)\]]", text), *re.split(r"[/,:]|\bin\b|\s", text)[1:][-1:]):
        unit = unit_named(part)
        if unit and (dimension(unit) or unit == unit_named(own_unit)):
            return unit
    return ""
