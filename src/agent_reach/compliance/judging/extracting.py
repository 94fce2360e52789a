"""Batch numbers, dates, temperatures and durations in what was read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from agent_reach.compliance.judging.amounts import amounts_in, dimension, unit_in
from agent_reach.compliance.judging.wording import folded, listed
from agent_reach.contracts.compliance import Extracted
from agent_reach.language.words import in_every_language

CODE = r"(?=[a-z\-/._]{0,20}\d)[a-z\d][a-z\d\-/._]*[a-z\d]"
_DATE = re.compile(
    r"(?<![a-z\d-])(?:(?P<y1>\d{4})\s*[-/.年]\s*(?P<m1>\d\d?)\s*[-/.月]\s*(?P<d1>\d\d?)(?:\s?日|(?=\d\d:)|(?!\d))"
    r"|(?P<d2>\d\d?)[-/.](?P<m2>\d\d?)[-/.](?P<y2>\d{4})(?!\d)"
    r"|(?P<d3>\d\d?)(?:st|nd|rd|th)?[-/ ]?(?P<m3>[a-z]{3,9})[-/., ]{0,2}(?P<y3>\d{4})(?!\d)"
    r"|(?P<m4>[a-z]{3,9})\.? ?(?P<d4>\d\d?)(?:st|nd|rd|th)?[, ]{1,2}(?P<y4>\d{4})(?!\d)"
    r"|(?P<y5>(?:19|20)\d\d)(?P<m5>\d\d)(?P<d5>\d\d)(?![\w-]))"
)


def dates_in(raw: str) -> Iterator[Extracted]:
    """A date such as 03/04/2025, which can be read both ways, has no value."""
    months = in_every_language("judging", "months")
    for found in _DATE.finditer(folded(raw)):
        parts = {name[0]: part for name, part in found.groupdict().items() if part}
        month = months.index(parts["m"][:3]) + 1 if parts["m"][:3] in months else parts["m"]
        days = set()
        for first, second in [(month, parts["d"]), *([(parts["d"], month)] if found["y2"] else [])]:
            with suppress(ValueError):
                days.add(date(int(parts["y"]), int(first), int(second)).isoformat())
        if days:
            yield Extracted(kind="date", text=raw[found.start() : found.end()], value=min(days) * (len(days) == 1))


def extract(raw: str, value: str = "", form: str | None = None) -> list[Extracted]:
    """From a passage, and from the `value` in it whose `form` is known."""
    text = folded(raw)
    codes = [raw[slice(*one.span(1))] for one in listed("batch_label", rf"{{}}[\s:_]*({CODE})").finditer(text)]
    if form == "batch_number" and (code := re.search(CODE, folded(value))):
        codes.insert(0, value[code.start() : code.end()])
    found = [Extracted(kind="batch_number", text=code, value=code) for code in codes]
    found += [one for one in dates_in(raw) if one.text not in codes]
    for passage in (value, raw):
        found += _measures(passage, plain=passage is value and form not in (None, "batch_number", "date"))
    return list({(one.kind, one.value or one.text, one.unit): one for one in found}.values())


def _measures(raw: str, *, plain: bool) -> Iterator[Extracted]:
    text = folded(raw)
    for amount in amounts_in(text):
        unit = amount.unit or (unit_in(text) if plain else "")
        kind = {"temperature": "temperature", "duration": "duration", "age": "duration"}.get(dimension(unit) or "")
        if amount.shape in ("point", "range") and (kind or plain):
            for number in dict.fromkeys((amount.low, amount.high)):
                digits = f"{number:.9f}".rstrip("0").rstrip(".")
                yield Extracted.model_validate(
                    {"kind": kind or "number", "text": raw[amount.start : amount.end], "value": digits, "unit": unit}
                )
