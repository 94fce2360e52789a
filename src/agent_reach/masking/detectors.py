"""Personal data replaced by its kind: `[phone]`, `[id]`, `[card]`, `[email]`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

_Span = tuple[int, int, str]

_SUSPECT = re.compile(r"[@＠]|\d(?:[\s().（）．\u2010-\u2015\u2212－-]{0,3}\d){7}")
_LEAST_INTEGER = 10**10
_GREATEST_INTEGER = 10**19

# One character for one, so that a span found in the narrow spelling holds in the original.
_NARROW = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys((0xA0, 0x2009, 0x202F, 0x3000), ord(" "))
    | dict.fromkeys((*range(0x2010, 0x2016), 0x2212), ord("-"))
)

_LOCAL = r"A-Za-z0-9À-ɏ._%+\-"
_EMAIL = rf"(?<![{_LOCAL}])(?:[A-Za-z]')?[{_LOCAL}]++@(?:[A-Za-z0-9À-ɏ-]++\.)+[A-Za-z]{{2,}}"

_GAP = r"(?:[ ]?-[ ]?|[ ]{1,2}|\.)"
_CHINA = rf"(?:\(?(?:\+[ ]?|00)?86\)?{_GAP}?)"
_MOBILE = r"1[3-9]\d{9}"
_AREA = r"(?:10|2\d|[3-9]\d\d)"
_PROVINCE = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_MONTH_DAY = r"(?:0[1-9]|1[0-2])[ -]?(?:0[1-9]|[12]\d|3[01])"

# Every branch but `opaque` has a bounded length, and `opaque` starts only where a token does: the scan is linear.
_NUMBER = rf"""
    (?<![0-9A-Za-z])(?P<opaque>
        [0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}
      | (?:0x)?(?=\d*+[a-f])[0-9a-f]{{12,}}+(?![A-Za-z])
    )
  | (?=[\d(+])
    (?:
        (?=[(+])(?<!\d)
      | (?<![0-9A-Z¥￥$€£])(?<![0-9A-Z][-_])(?<!\d\.)                        # not the tail of a code or an amount,
      | (?={_MOBILE}(?!\d))(?:(?<=[1-9]\.)(?<!\d{{3}}\.) | (?<=\b{_MOBILE}-))  # unless it is an item in a list
    )
    (?:
        (?P<id>
            {_PROVINCE}\d{{4}}[ -]?(?:19|20)\d\d[ -]?{_MONTH_DAY}[ -]?\d{{3}}[\dXx]
          | {_PROVINCE}[0-4]\d[0-8]\d[2-9]\d{_MONTH_DAY}\d{{3}}
        )
      | (?P<phone>
            {_CHINA}?1[3-9]\d{_GAP}?\d{{4}}{_GAP}?\d{{4}}
          | {_CHINA}?1[3-9]\d\d{_GAP}(?:\d{{3}}{_GAP}\d{{4}} | \d{{4}}{_GAP}\d{{3}})
          | {_CHINA}?(?:\(0{_AREA}\){_GAP}? | 0{_AREA}(?:{_GAP}|(?=[2-9])))\d{{3,4}}[ -]?\d{{4}}
          | (?:\(?\+[1-9] | 00[1-9](?=\d{{0,2}}[ ]))(?:(?:[ ]?\(|\)[ -]?|[ -]|\.(?=\d\d\d|\d\d?\.))?\d){{7,14}}
          | (?:1[ .-])?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[ .-])\d{{3}}[ .-]\d{{4}}(?!-\d)
          | 07\d{{3}}[ ]\d{{3}}[ ]?\d{{3}}
        )
      | (?P<card>
            \d{{14,19}}
          | \d{{4}}(?:[ -]{{1,2}}\d{{4}}){{3}}(?:[ -]\d{{1,3}})?
          | \d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}
          | \d{{6}}[ -]\d{{10,13}}
        )
    )
    (?![0-9A-Z元]|\.\d{{1,6}}(?!\d))
"""

# One number in ten passes Luhn's check, so a card must also begin as an issuer's numbers do, and not as a date.
_ISSUED = rf"""
    (?:4\d|5[0-8])\d{{14}}(?:\d{{3}})? | (?:6\d|9[045])\d{{14,17}} | 3[47]\d{{13}} | 35\d{{14}} | 3[068]\d{{12}}
  | (?!\d\d{_MONTH_DAY})2[2-7]\d{{14}}
"""


def mask(value: Any) -> Any:
    """A copy of a JSON value with no phone number, Chinese ID number, bank card or e-mail address in it."""
    if isinstance(value, str):
        return _mask_text(value) if _SUSPECT.search(value) else value
    if isinstance(value, dict):
        return _mask_object(value)
    if isinstance(value, list | tuple):
        return [mask(item) for item in value]
    if isinstance(value, int) and _LEAST_INTEGER <= value < _GREATEST_INTEGER:
        masked = _mask_text(str(value))
        return value if masked.isdigit() else masked
    return value


def _mask_object(fields: dict[Any, Any]) -> dict[Any, Any]:
    masked: dict[Any, Any] = {}
    for key, item in fields.items():
        name = mask(key)
        masked[f"{name} {len(masked) + 1}" if name in masked else name] = mask(item)
    return masked


def _mask_text(text: str) -> str:
    # Addresses go first: the name in one may be a phone number.
    if "@" in text or "＠" in text:
        text = _replace(text, _addresses(_narrow(text)))
    return _replace(text, _numbers(_narrow(text)))


def _narrow(text: str) -> str:
    return text if text.isascii() else text.translate(_NARROW)


def _replace(text: str, spans: Iterator[_Span]) -> str:
    parts, done = [], 0
    for start, end, kind in spans:
        parts += [text[done:start], f"[{kind}]"]
        done = end
    return "".join([*parts, text[done:]])


def _addresses(text: str) -> Iterator[_Span]:
    for found in _compiled(_EMAIL).finditer(text):
        yield found.start(), found.end(), "email"


def _numbers(text: str) -> Iterator[_Span]:
    position = 0
    while found := _compiled(_NUMBER).search(text, position):
        start, position = found.span()
        if found.lastgroup == "card":
            length = _card_length(found[0])
            position = start + (length or 1)
            if length:
                yield start, position, "card"
        elif found.lastgroup != "opaque":
            stray_bracket = text[start] == "(" and found[0].count("(") > found[0].count(")")
            yield start + stray_bracket, position, str(found.lastgroup)


def _card_length(text: str) -> int:
    """How much of `text` is a card number. A short last group may be something else, such as the month of expiry."""
    for candidate in (text, re.sub(r"[ -]\d{1,3}$", "", text)):
        digits = candidate.replace(" ", "").replace("-", "")
        if _compiled(_ISSUED).fullmatch(digits) and _passes_luhn(digits):
            return len(candidate)
    return 0


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.ASCII)
