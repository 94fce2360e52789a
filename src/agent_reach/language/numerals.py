"""Numerals in digits, Chinese or English: what they look like and what they are worth."""

import re
from fractions import Fraction
from functools import cache

from agent_reach.language.words import in_every_language, longest_of, table

_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,6}(?![0-9])|[0-9]{1,30})(?:\.[0-9]{1,12})?"


def _is_han(numeral: str) -> bool:
    """Unicode files 〇 under punctuation, so the usual test misses it."""
    return not numeral.isascii()


@cache
def numeral() -> str:
    """The regular expression for one numeral."""
    digits, scales = table("numbers", "digits"), table("numbers", "scales")
    points = in_every_language("numbers", "point")
    han_digit, han_scale = (f"[{''.join(filter(_is_han, listed))}]" for listed in (digits, scales))
    digit, scale, point = (longest_of(w for w in listed if not _is_han(w)) for listed in (digits, scales, points))
    han_ten = longest_of(word for word, worth in scales.items() if worth == 10)
    han_point = longest_of(filter(_is_han, points))
    tens = longest_of(word for word, worth in digits.items() if worth >= 20)
    small = rf"(?:{tens}[ -]{digit}|{digit})"
    suffix = longest_of(table("numbers", "suffixes"))
    joint = longest_of(in_every_language("numbers", "and"))
    return (
        rf"(?:{_DIGITS}(?:(?:{han_scale}{{1,2}}(?:[0-9](?![0-9]))?){{1,3}}| {scale}|{suffix})?"
        rf"|(?:{han_digit}|{han_ten})(?:{han_digit}|{han_scale}){{0,20}}(?:{han_point}{han_digit}{{1,6}}{han_scale}?)?"
        rf"|{longest_of(in_every_language('numbers', 'half'))}"
        rf"|(?:{small}|a(?= {scale}))(?: {scale}(?:(?: {joint})? {small})?){{0,5}}(?: {point}(?: {digit}){{1,6}})?)"
    )


@cache
def _pieces() -> tuple[re.Pattern[str], dict[str, int], dict[str, int], list[str]]:
    digits, scales = table("numbers", "digits"), table("numbers", "scales") | table("numbers", "suffixes")
    points = in_every_language("numbers", "point")
    return re.compile(f"{_DIGITS}|{longest_of([*digits, *scales, *points])}"), digits, scales, points


def worth(text: str) -> Fraction:
    """The value of a text that `numeral()` matches."""
    if text in in_every_language("numbers", "half"):
        return Fraction("0.5")
    pattern, digits, scales, points = _pieces()
    total, current = Fraction(0), Fraction(0)
    place: Fraction | None = None
    pieces = pattern.findall(text)
    for piece in pieces:
        if piece in points:
            place = Fraction(1)
        elif piece in scales:
            total, current, place = _scaled(total, current, scales[piece]), Fraction(0), None
        elif place is not None:
            place /= 10
            current += place * digits[piece]
        elif piece in digits:
            current = current * (10 if _is_han(piece) else 1) + digits[piece]
        else:
            current = Fraction(piece.replace(",", ""))
    if len(pieces) > 2 and _is_han(pieces[-2]) and pieces[-2] in scales and current < 10:
        current *= scales[pieces[-2]] // 10  # 一百五 is 150, and 两万三 is 23,000
    return total + current


def _scaled(total: Fraction, current: Fraction, scale: int) -> Fraction:
    """A scale multiplies everything smaller that stands before it."""
    smaller = total % scale
    return total - smaller + ((smaller + current) or 1) * scale
