"""Whether a font's text says what its glyphs show. A bad ToUnicode map can give real letters, but the wrong ones."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby

from agent_reach.contracts.page import SURE
from agent_reach.pages import ocr, runs
from agent_reach.pages.layer import Glyph, window
from agent_reach.pages.pixels import Pixels, turned

_SAMPLE = 12
_MOST_FONTS = 8


def is_garbled(lines: Sequence[Sequence[Glyph]], image: Pixels, scale: float, samples: int) -> bool:
    """Reads a few short stretches of each font by OCR, which takes some hundredths of a second each."""
    fonts: dict[int, list[list[Glyph]]] = defaultdict(list)
    for line in lines:
        for font, stretch in groupby(line, lambda glyph: glyph.font):
            fonts[font].append(list(stretch))
    for stretches in sorted(fonts.values(), key=lambda all_of: -sum(map(len, all_of)))[:_MOST_FONTS]:
        letters = [glyph.text for stretch in stretches for glyph in stretch]
        if letters.count("\ufffd") > 0.1 * len(letters) and any(len(stretch) > 2 for stretch in stretches):
            return True
        pieces = [one[:_SAMPLE] for one in stretches if len(one) > 2 and not one[0].slanted]
        pieces.sort(key=lambda piece: -len({glyph.text for glyph in piece}))
        if any(_differs(piece, image, scale) for piece in pieces[:samples]):
            return True
    return False


def _differs(piece: list[Glyph], image: Pixels, scale: float) -> bool:
    left, top, right, bottom = runs.edges(piece)
    strip = window(image, (left - 1, top - 2, right + 1, bottom + 2), scale)
    if not strip.size:
        return False
    seen = ocr.recognise(turned(strip, -90 * piece[0].quarters))
    shown, written = _plain(ocr.spelled(seen)), _plain(runs.spelled(piece))
    # Fewer letters than glyphs are seen in a script that OCR does not know, or a font that this machine lacks.
    if ocr.confidence(seen) < SURE or len(shown) < max(3, 0.6 * len(piece)):
        return False
    return SequenceMatcher(None, shown, written).ratio() < 0.6


def _plain(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text).casefold() if letter.isalnum())
