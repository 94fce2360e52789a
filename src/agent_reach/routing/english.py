"""When the pair of English encoders reads a request in place of the multilingual one, and what each learns from."""

from collections import Counter
from collections.abc import Sequence

from agent_reach.language.text import language_of
from agent_reach.routing.corpus import Row

_ACROSS_LANGUAGES = 20
"""How many of a skill's English texts help requests in other languages. More would only slow the fit."""


def is_english(text: str) -> bool:
    """Not Chinese, nor mostly in another script, which the multilingual encoder alone can read."""
    return language_of(text) == "en" and 2 * sum(map(str.isalpha, filter(str.isascii, text))) >= sum(
        map(str.isalpha, text)
    )


def split_by_language(rows: Sequence[Row]) -> tuple[list[Row], list[Row]] | None:
    """The rows for English requests and those for all others, if every skill is written mostly in English."""
    english: list[Row] = []
    others: list[Row] = []
    seen: Counter[tuple[int, str]] = Counter()
    texts: Counter[int] = Counter()
    for row in rows:
        if row.role == "text":
            texts[row.skill] += 1
        if in_english := is_english(row.text):
            english.append(row)
            seen[row.skill, row.role] += 1
        if not in_english or row.role == "background" or seen[row.skill, row.role] <= _ACROSS_LANGUAGES:
            others.append(row)
    return (english, others) if all(2 * seen[skill, "text"] > count for skill, count in texts.items()) else None
