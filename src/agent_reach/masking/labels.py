"""What the words before a value, or the name of its field, say that it is."""

import re
from functools import cache, lru_cache

from agent_reach.language.words import in_every_language

PERSONAL = ("phone", "id", "card")
_NAME_CHARS = 64
_REACH = 48
_WORD_START = r"(?:(?<![A-Za-z])|(?![A-Za-z])|(?-i:(?<=[a-z]{2})(?=[A-Z])))"
_WORD_END = r"(?:(?![A-Za-z])|(?<![A-Za-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
_CLAUSE_END = re.compile(r"[,;!?。\n]|\. |\d{4}")

MARKS = r"""[ \t"'*:=#.()_-]{0,6}"""
"""Between a label and its number."""


def words(*keys: str) -> str:
    listed = (word.replace(" ", "[ _-]?") for key in keys for word in in_every_language("sensitive", key))
    return f"(?:{'|'.join(listed)})"


def spellings(*keys: str) -> list[str]:
    """Texts of which each label of these kinds holds one: its first two words, with each joint."""
    starts = (word.split()[:2] for key in keys for word in in_every_language("sensitive", key))
    return sorted({joint.join(start) for start in starts for joint in ("", " ", "_", "-")})


def label(*keys: str) -> str:
    return _WORD_START + words(*keys)


def numbered() -> str:
    return f"(?:[ _-]?{words('number')})"


def linked() -> str:
    return f"(?:[ ]?{words('link')})"


def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


def is_impersonal(text: str, start: int) -> bool:
    """Whether the number at `start` is called an order number, an amount or the like, and nothing else."""
    earliest = max(start - _REACH, 0)
    if not (found := _impersonal().search(text, earliest, start)):
        return False
    clause = _CLAUSE_END.split(text[max(found.start() - _REACH, 0) : found.start()])[-1]
    return not _personal().search(clause)


def is_money(text: str, end: int) -> bool:
    """Whether a currency follows the number that ends here."""
    return _currency().match(text, end) is not None


def kind_of_field(name: str) -> str | None:
    """One of `PERSONAL`, "password", "secret" or "impersonal"."""
    return _kind_of_field(name) if len(name) <= _NAME_CHARS else None


@lru_cache(maxsize=4096)
def _kind_of_field(name: str) -> str | None:
    if found := _field().search(name):
        return found.lastgroup
    return "impersonal" if is_impersonal(name, len(name)) else None


@cache
def _field() -> re.Pattern[str]:
    numbers = [rf"(?P<{kind}>{label(kind)}(?![ _-]?id){numbered()}?[_-]?\d?)" for kind in PERSONAL]
    keys = [f"(?P<{kind}>{label(kind)})" for kind in ("password", "secret")]
    return compiled(rf"(?:{'|'.join([*numbers, *keys])})\Z")


@cache
def _impersonal() -> re.Pattern[str]:
    sure = f"(?:{label('thing')}{numbered()}|{label('figure')}){linked()}?"
    return compiled(rf"(?:{sure}|{label('thing')}){MARKS}\Z")


@cache
def _currency() -> re.Pattern[str]:
    return compiled(f" ?{words('currency')}{_WORD_END}")


@cache
def _personal() -> re.Pattern[str]:
    return compiled(label(*PERSONAL, "personal") + _WORD_END)
