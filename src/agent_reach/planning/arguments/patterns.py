"""A field's `pattern`, found inside a request and given back in the pattern's own spelling."""

import re
import time
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

from agent_reach.language.words import in_every_language
from agent_reach.planning.spans import Span

_LIMITED = {"timeout": 0.05, "concurrent": False}
"""A search keeps the GIL. Its clock would run while it waited for that, and under load a plain id would time out."""
_REST = 2.0
"""Seconds for which a pattern is spared texts as long as one that timed out, so that time-outs do not add up."""
_ANCHOR = re.compile(r"(\\[^AZzb]|\[\^?\]?(?:\\.|[^\]\\])*\])|[$^]|\\[AZzb]")


class Pattern:
    """Every search has a time limit. A pattern that runs into it finds nothing more."""

    def __init__(self, source: str) -> None:
        import regex

        bare = _ANCHOR.sub(lambda match: match[1] or "", source)
        flags = 0 if r"\p" in source else regex.ASCII  # JSON Schema's \w and \d are ASCII
        self._exact = regex.compile(bare, flags)
        self._inside = regex.compile(
            rf"(?:(?<![a-z0-9]|[a-z0-9][-_]|[0-9][.])|(?![a-z0-9]))(?:{bare})(?:(?![a-z0-9]|[-_][a-z0-9]|[.][0-9])|(?<![a-z0-9]))",
            flags | regex.IGNORECASE,
        )
        self._spared = (0, 0.0)
        self.is_loose = any(self.spell(text) == text for text in in_every_language("frames", "ordinary"))
        """Whether ordinary words fit it, so that a match alone says nothing."""

    def find(self, folded: str, start: int, end: int) -> list[Span]:
        found: list[Any] = []
        with suppress(TimeoutError):
            found.extend(self._inside.finditer(folded, start, end, **_LIMITED))
        return [match.span() for match in found if match[0]]

    def spell(self, written: str) -> str | None:
        """The text in the case and width that the pattern wants, or `None` if it does not fit."""
        length, until = self._spared
        if len(written) >= length and time.monotonic() < until:
            return None
        try:
            return self._respelt(written)
        except TimeoutError:
            self._spared = (len(written), time.monotonic() + _REST)
            return None

    def _respelt(self, written: str) -> str | None:
        narrow = unicodedata.normalize("NFKC", written)
        for spelling in dict.fromkeys((narrow, narrow.upper(), narrow.lower())):
            if self._fits(spelling):
                return spelling
        spelt = ""
        for character in narrow[:100]:
            cases = (character, character.swapcase())
            if (fitting := next((case for case in cases if self._fits(spelt + case, partial=True)), None)) is None:
                break
            spelt += fitting
        if len(spelt) == len(narrow) and self._fits(spelt):
            return spelt
        return written if self._fits(written) else None

    def _fits(self, text: str, *, partial: bool = False) -> bool:
        return self._exact.fullmatch(text, partial=partial, **_LIMITED) is not None


@lru_cache(maxsize=4096)
def compiled(source: str) -> Pattern | None:
    """`None` for syntax that only the schema checker knows: the field is then read as if it had no pattern."""
    import regex

    try:
        return Pattern(source)
    except regex.error:
        return None
