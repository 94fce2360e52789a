"""Which language a text is in, and the one spelling in which texts are compared."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from agent_reach.contracts.model import Language

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
"""The inside of a character class that matches a Chinese character."""

_HAN = re.compile(f"[{HAN}]")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|《[^》]*》')
_WORD = re.compile(r"(?<![\w-])[A-Za-z][a-z']+(?![\w-])|(?<=\s)[a-z]+")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")


def has_han(text: str) -> bool:
    return _HAN.search(text) is not None


def language_of(text: str) -> Language:
    """The language to reply in. "Show 张三's coupons" is English, and "查一下Led Zeppelin的专辑" is Chinese."""
    if not has_han(text):
        return "en"
    bare = _QUOTED.sub(" ", text)
    plain_words = sum(word.islower() or bare.startswith(word) for word in _WORD.findall(bare))
    return "en" if plain_words and 2 * plain_words >= len(_HAN.findall(bare)) else "zh"


class Respelling(dict[int, str]):
    """A table for `str.translate` that is filled as characters are met, and keeps a text's length."""

    def __init__(self, respell: Callable[[str], str], these: str = "", as_those: str = "") -> None:
        super().__init__(zip(map(ord, these), as_those, strict=True))
        self._respell = respell

    def __missing__(self, code: int) -> str:
        respelt = self._respell(chr(code))
        return self.setdefault(code, respelt if len(respelt) == 1 else chr(code))


def _folded(character: str) -> str:
    folded = unicodedata.normalize("NFKC", character).lower()
    return str(_simplifier().convert(folded)) if has_han(folded) else folded


_FOLDING = Respelling(_folded, "’", "'")


def fold(text: str) -> str:
    """Lower case, half width and simplified characters. The length is kept, so spans hold in both spellings."""
    return text.translate(_FOLDING)


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def split_name(name: str) -> list[str]:
    """The folded words of an identifier: `CustomerID`, `customer-id` and `customer_id` give the same two."""
    return [fold(word) for word in _NAME_PART.findall(name)]


def in_language(text: str, language: Language) -> str | None:
    """The part of a text that is in `language`, if any. A bilingual text is written "订单号 / order number"."""
    parts = [part.strip() for part in text.split(" / ") if part.strip()]
    # Beside a part with no Chinese, "振动（mm/s）" is the Chinese one, however many Latin words it has.
    paired = not all(map(has_han, parts))
    ours = (part for part in parts if ("zh" if paired and has_han(part) else language_of(part)) == language)
    return " / ".join(ours) or None
