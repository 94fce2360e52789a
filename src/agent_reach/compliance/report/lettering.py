"""Breaks plain text into lines, and finds a font for each character.

reportlab's Paragraph reads its text as markup, has no fallback fonts, and in Chinese breaks English words anywhere.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib.resources import files
from itertools import chain, groupby
from os import PathLike
from pathlib import Path

from reportlab.pdfbase.pdfmetrics import stringWidth

from agent_reach.compliance import fonts
from agent_reach.contracts.model import Language
from agent_reach.errors import ComplianceError

FontFile = str | PathLike[str] | None

_RICH_IN_SYMBOLS = ("dejavusans", "seguisym", "arial unicode")
# Not NFKC, which would turn 10⁶ into 106.
_STAND_INS = {"℃": "°C", "℉": "°F", "\N{GREEK SMALL LETTER MU}": "\N{MICRO SIGN}"}
_WIDE = "\u2e80-\ud7ff\uf900-\uffef"
_OPENING, _CLOSING = "（《「『【“", "，。、；：！？）》」』】”"
_UNBROKEN = re.compile(rf"[{_OPENING}]?(?:[{_WIDE}]|[^ {_WIDE}]+)[{_CLOSING}]* *| +")


class Lettering:
    def __init__(self, language: Language, given: FontFile) -> None:
        if language == "zh":
            first = fonts.chinese_font(given)
        else:
            first = _shipped() if given is None else Path(given).expanduser()
        self._first = fonts.register(first)
        self._font_of: dict[str, str | None] = {}
        self.has_coded = False
        """Whether a character has been written as its code point."""

    def lines(self, text: str, size: float, room: float) -> list[str]:
        """Every character of them can be drawn."""
        return [
            line.rstrip()
            for paragraph in unicodedata.normalize("NFC", text).strip().splitlines() or [""]
            for line in self._wrap("".join(map(self._drawable, paragraph)), size, room)
        ]

    def runs(self, line: str) -> Iterator[tuple[str, str]]:
        """Each stretch of a line with the name of its font."""
        return ((font or self._first, "".join(run)) for font, run in groupby(line, self._font))

    def width(self, line: str, size: float) -> float:
        return float(sum(stringWidth(run, font, size) for font, run in self.runs(line)))

    def _wrap(self, text: str, size: float, room: float) -> Iterator[str]:
        line, used = "", 0.0
        for word in _UNBROKEN.findall(text):
            for piece in [word] if self.width(word.rstrip(), size) <= room else word:
                if line and used + self.width(piece.rstrip(), size) > room:
                    yield line
                    line, used = "", 0.0
                line, used = line + piece, used + self.width(piece, size)
        yield line

    def _drawable(self, character: str) -> str:
        if character.isspace():
            return " "
        for form in (character, _STAND_INS.get(character, character)):
            if all(map(self._font, form)):
                return form
        self.has_coded = True
        return f"[U+{ord(character):04X}]"

    def _font(self, character: str) -> str | None:
        if character not in self._font_of:
            names = chain([self._first], self._fallbacks()) if _can_be_set(character) else ()
            having = (name for name in names if fonts.has_glyph(name, character))
            self._font_of[character] = next(having, None)
        return self._font_of[character]

    def _fallbacks(self) -> Iterator[str]:
        for path in self._fallback_files:
            with suppress(ComplianceError):
                yield fonts.register(path)

    @cached_property
    def _fallback_files(self) -> list[Path]:
        found = sorted(path for path in fonts.installed() if path.stem.lower() in _RICH_IN_SYMBOLS)
        with suppress(ComplianceError):
            found.insert(0, fonts.chinese_font())
        return [*found, _shipped()]


def _shipped() -> Path:
    return Path(str(files("reportlab") / "fonts" / "Vera.ttf"))


def _can_be_set(character: str) -> bool:
    """reportlab would draw right-to-left scripts backwards, and gives wrong text for what lies past U+FFFF."""
    return character.isprintable() and character <= "\uffff" and unicodedata.bidirectional(character) not in ("R", "AL")
