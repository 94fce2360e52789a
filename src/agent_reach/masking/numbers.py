"""Phone numbers, Chinese ID numbers and bank cards: known by their own form, or by the words before them."""

import re
from collections.abc import Iterator
from functools import cache

from agent_reach.language.words import in_every_language
from agent_reach.masking.labels import MARKS, PERSONAL, compiled, is_impersonal, is_money, label, linked, numbered
from agent_reach.masking.spans import Span, joined

_GAP = r"(?:[ ]?--?[ ]?|[ ]{1,2}|[._])"
_CHINA = rf"(?:\(?(?:\+[ ]?|00)?86\)?{_GAP}?)"
_MOBILE = r"1[3-9]\d{9}"
_AREA = r"(?:10|2\d|[3-9]\d\d)"
# The area codes with eight-digit local numbers, as Google's libphonenumber lists them.
# Twelve digits, or three fours, with another code are no landline's.
_LARGE = (
    r"(?:3(?:11|7[179])|4(?:[15]1|3[1235])|5(?:1\d|2[37]|3[12]|51|7[13-79]|9[15])"
    r"|7(?:[39]1|5[457]|6[09])|8(?:[57]1|98))"
)
_NO_LANDLINE = rf"0(?!{_LARGE})\d{{3}}(?:\d{{8}}|[ -]\d{{4}}[ -]\d{{4}})"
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
            {_PROVINCE}\d{{4}}[ -]?(?:19|20)\d\d[ -]?{_MONTH_DAY}[ -]?\d{{3}}[ -]?[Xx]
          | {_PROVINCE}\d{{4}}[ -]?(?:19|20)\d\d[ -]?{_MONTH_DAY}[ -]?\d{{4}}
          | {_PROVINCE}\d\d[ ]\d\d(?:19|20)[ ]\d\d[01]\d[ ][0-3]\d{{3}}[ ]\d[\dXx]
          | {_PROVINCE}[0-4]\d[0-8]\d[2-9]\d{_MONTH_DAY}\d{{3}}
        )
      | (?P<phone>
            {_CHINA}?1[3-9]\d{_GAP}?\d{{4}}{_GAP}?\d{{4}}
          | {_CHINA}?1[3-9]\d\d{_GAP}(?:\d{{3}}{_GAP}\d{{4}} | \d{{4}}{_GAP}\d{{3}})
          | {_CHINA}?1[3-9]\d[ -]\d{{3}}[ -](?:\d{{5}} | \d{{3}}[ -]\d\d) | 1[ -][3-9](?:[ -]\d){{9}}
          | (?!{_NO_LANDLINE}){_CHINA}?(?:\(0{_AREA}\){_GAP}? | 0{_AREA}(?:{_GAP}|(?=[2-9])))
            [1-9]\d{{2,3}}[ -]?\d{{4}}(?!-\d{{5}})
          | (?:\(?\+[1-9] | 00[1-9](?=\d{{0,2}}[ ]))(?:(?:[ ]?\(|\)[ -]?|[ -]|\.(?=\d\d\d|\d\d?\.\d))?\d){{7,14}}
          | (?:1[ .-])?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d[ .-])\d{{3}}[ .-]\d{{4}}(?!-\d)
          | 07\d{{3}}[ ]\d{{3}}[ ]?\d{{3}}
        )
      | (?P<card>
            \d{{14,19}}
          | \d{{4}}(?:[ -]{{1,2}}\d{{4}}){{3}}(?:[ -]\d{{1,3}})?
          | \d{{4}}(?:\.\d{{4}}){{3}}
          | \d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}
          | \d{{6}}[ -]\d{{10,13}}
        )
    )
    (?![0-9A-Z]|\.\d{{1,6}}(?!\d))
"""

# One number in ten passes Luhn's check, so a card must also begin as an issuer's numbers do, and not as a date.
_ISSUED = rf"""
    4\d{{15}}(?:\d{{3}})? | (?:5[0-8]|6\d|35)\d{{14}} | (?:6[02]|9[045])\d{{14,17}} | 3[47]\d{{13}} | 3[068]\d{{12}}
  | (?!\d\d{_MONTH_DAY})2[2-7]\d{{14}}
"""

# What is enough once the words have said what it is. A mistyped number is as personal as a right one.
_CALLED = {
    "phone": r"(?!(?:19|20)\d\d[.-]\d\d?[.-]\d)(?:\(?\+|\((?=\d+\)))?\d(?:[ ()._-]{0,2}\d){6,14}",
    "id": r"\d(?:[ -]?\d){13,17}(?:[ -]?X)?",
    "card": r"\d(?:[ -]{0,2}\d){13,19}",
}
_IN_A_CODE = rf"[A-Za-z_-]({_PROVINCE}\d{{4}}(?:19|20)\d\d{_MONTH_DAY}\d{{3}}[\dXx])(?![0-9A-Za-z])"
_GROUPED_CODE = re.compile(r"0\d{3}(?:[ -]\d{4}){2}")
_ID_CHARS = 18
_EXPIRY_CHARS = len(" 12")


def numbers(text: str, *, labelled: bool) -> Iterator[Span]:
    """A label's looser reading counts only where no exact form starts."""
    spans = [*_formed(text), *_within_codes(text)]
    starts = {start for start, _, _ in spans}
    spans += [span for span in _called(text) if span[0] not in starts] if labelled else []
    return joined(spans)


def _formed(text: str) -> Iterator[Span]:
    position = 0
    while found := _compiled(_NUMBER).search(text, position):
        (start, position), kind = found.span(), str(found.lastgroup)
        if kind == "opaque":
            continue
        if kind == "card":
            length = _card_length(found[0])
            position = start + (length or 1)
            if not length:
                continue
        if not _is_nobodys(found):
            stray_bracket = text[start] == "(" and found[0].count("(") > found[0].count(")")
            yield start + stray_bracket, position, kind


def _is_nobodys(found: re.Match[str]) -> bool:
    """No word excuses a number that is grouped as a mobile's or a card's is, or an ID number that checks out."""
    number = found[0]
    if is_checked_id(number) or not (number.isdigit() or _GROUPED_CODE.fullmatch(number)):
        return False
    return is_money(found.string, found.end()) or is_impersonal(found.string, found.start())


def _called(text: str) -> Iterator[Span]:
    for found in _labelled().finditer(text):
        if not is_money(text, found.end()):
            yield *found.span(kind := str(found.lastgroup)), kind


def _within_codes(text: str) -> Iterator[Span]:
    """An ID number is one even as the tail of a code, where its check digit leaves no doubt."""
    for found in _compiled(_IN_A_CODE).finditer(text):
        if is_checked_id(found[1]):
            yield *found.span(1), "id"


def spoken_numbers(text: str) -> Iterator[Span]:
    """A number that is written, or partly written, in words for its digits."""
    pattern, digits = _spoken()
    for found in pattern.finditer(text):
        if (written := found[0].translate(digits)) != found[0]:
            yield from ((found.start() + start, found.start() + end, k) for start, end, k in _formed(written))


def has_shape(text: str, kind: str) -> bool:
    """Whether the whole value of a field, whose name says that it is of this kind, can be."""
    return _shape(kind).fullmatch(text.strip()) is not None


def spoken_digits() -> str:
    return "".join(in_every_language("sensitive", "digits"))


@cache
def _spoken() -> tuple[re.Pattern[str], dict[int, str]]:
    spellings = enumerate(in_every_language("sensitive", "digits"))
    digit = f"[0-9{spoken_digits()}]"
    pattern = re.compile(f"{digit}(?:[ -]?{digit}){{9,}}+[Xx]?")
    return pattern, {ord(word): str(value % 10) for value, spelt in spellings for word in spelt}


@cache
def _shape(kind: str) -> re.Pattern[str]:
    return compiled(_CALLED[kind])


@cache
def _labelled() -> re.Pattern[str]:
    joint = rf"(?![ _-]?id){numbered()}?{linked()}?{MARKS}?"
    called = [rf"{label(kind)}{joint}(?P<{kind}>{_CALLED[kind]})(?!\.?\d)" for kind in PERSONAL]
    return compiled("|".join(called))


def is_checked_id(text: str) -> bool:
    """ISO 7064's MOD 11-2."""
    if len(text) != _ID_CHARS or not (text[:-1].isdigit() and re.match(rf"{_PROVINCE}\d{{4}}(?:19|20)", text)):
        return False
    values = [10 if digit in "Xx" else int(digit) for digit in reversed(text)]
    return sum(value << place for place, value in enumerate(values)) % 11 == 1


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _card_length(text: str) -> int:
    """How much of `text` is a card number. A short last group may be something else, such as the month of expiry."""
    for candidate in (text, re.sub(r"[ -]\d{1,3}$", "", text)):
        digits = _digits(candidate)
        if _compiled(_ISSUED).fullmatch(digits) and _passes_luhn(digits):
            return len(text) if len(text) - len(candidate) > _EXPIRY_CHARS else len(candidate)
    return 0


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.ASCII)
