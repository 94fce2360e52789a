"""Limits as a regulation writes them: `121±2℃`, `不低于30分钟`, `between 2 and 8 °C`."""

from collections.abc import Callable
from decimal import Decimal

import regex

from agent_reach.compliance.regulations.wording import UNITS, compiled
from agent_reach.language.numerals import worth

Bound = tuple[str, Decimal, str]
"""An operator, a number and a unit."""

_LIMIT = (
    r"(?<![a-z0-9.])(?:"
    r"(?P<open>\()?«LOW»\s?(?:(?P<about>±|\+/-|\+-)|(?(open)[~-]|(?!)))\s?«HIGH»(?(open)\)\s?(?P<shared>«UNIT»)?)"
    r"|«LOW»\s?\(«tolerance»?(?P<about>±)\s?«HIGH»\)"
    r"|«range»"
    r"|«LOW»\s?(?:(?P<ge>«or_more»)|(?P<le>«or_less»)))«within»?"
    r"|(?:(?P<ge>«at_least»|≥|>=)|(?P<le>«at_most»|≤|<=)|(?P<gt>«above»|>)|(?P<lt>«below»|<))\s?«LOW»"
    r"(?:(?<=«reaching».{1,20})«or_more»)?"
    r"|(?<![a-z0-9.])(?=[-0-9])«LOW»(?(LOW_unit)|(?!))"
)
_OPERATORS = {"ge": ">=", "le": "<=", "gt": ">", "lt": "<"}


def set_aside(text: str, keep: Callable[[str, list[Bound]], str]) -> str:
    """Each limit is replaced by what `keep` makes of it. One that contradicts itself stays as it is."""
    return str(
        compiled(_LIMIT).sub(lambda found: keep(found[0], bounds) if (bounds := _bounds(found)) else found[0], text)
    )


def as_rule(bounds: list[Bound]) -> str:
    return "must_be " + " and ".join(f"{sign} {number.normalize():f} {unit}".strip() for sign, number, unit in bounds)


def number(text: str) -> Decimal:
    exact = worth(text.lstrip("+-").lower())
    return Decimal(exact.numerator) / exact.denominator * (-1 if text.startswith("-") else 1)


def _bounds(found: "regex.Match[str]") -> list[Bound]:
    low, low_unit = number(found["LOW"]), _unit(found["LOW_unit"])
    if found["HIGH"] is None:
        return [(next((sign for name, sign in _OPERATORS.items() if found[name]), "="), low, low_unit)]
    high, high_unit = number(found["HIGH"]), _unit(found["HIGH_unit"] or found["shared"])
    if found["about"]:
        if high_unit == "%" and low_unit and not low_unit.startswith("%"):
            high, high_unit = abs(low) * high / 100, low_unit
        low, high = low - high, low + high
    if low_unit and high_unit and low_unit[0] + high_unit[0] != "%%" and low_unit != high_unit:
        return [] if found["about"] else [(">=", low, low_unit), ("<=", high, high_unit)]
    return [(">=", low, high_unit or low_unit), ("<=", high, high_unit or low_unit)] if low <= high else []


def _unit(written: str | None) -> str:
    return UNITS.get(written.lower(), written.replace(" ", "")) if written else ""
