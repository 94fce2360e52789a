"""Pages cut into passages, and passages into sentences and search terms."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from agent_reach.knowledge.documents import Page
from agent_reach.language.text import HAN, fold

PASSAGE_SIZE = 1800
"""About 450 tokens, so that two passages and a question fit a small model's window."""
_SENTENCE_SIZE = 450
"""An encoder reads only the first 128 tokens of a text."""
_LEAST_SIZE = 24
_TITLE_CHARS = 80
_TERM_CHARS = 64

_HAN = re.compile(f"[{HAN}]")
_TOKEN = re.compile(f"([{HAN}\u3040-\u30ff\uac00-\ud7af]+)|([^\\W_{HAN}\u3040-\u30ff\uac00-\ud7af]+)")
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_SENTENCE_END = re.compile(
    r"""(?:[。！？]+[”’」』）]*|(?:[!?]|(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!^\d)\.)["”’)]*(?=\s+[^\sa-z\d])|\n)\s*""", re.M
)
_FINER_BREAKS = (re.compile(r"\n\s*"), _SENTENCE_END, *map(re.compile, (r"[；;]\s*", r"[，、：]|[,:]\s+", r"\s+")))
_PARAGRAPH_END = re.compile(r"\n\s*\n")


@dataclass(frozen=True)
class Passage:
    text: str
    page: int | None = None
    title: str = ""
    """The document's name and the headings above the passage. It is searched, and not shown."""

    @cached_property
    def parts(self) -> list[str]:
        """What is encoded and matched one by one."""
        pieces = (piece for sentence in sentences(self.text) for piece in _fitting(sentence, _SENTENCE_SIZE))
        parts = [""]
        for piece in pieces:
            if size(parts[-1]) < _LEAST_SIZE:
                parts[-1] += piece
            else:
                parts.append(piece)
        return [part.strip() for part in (self.title, *parts) if part.strip()]


def size(text: str) -> int:
    """A Chinese character says about as much as three letters."""
    return len(text) + 2 * len(_HAN.findall(text))


def sentences(text: str) -> list[str]:
    """Joined, they are the text again."""
    return _split(text, _SENTENCE_END)


def passages(pages: Iterable[Page], name: str = "") -> list[Passage]:
    """No passage crosses a page. A short page stays whole, and a long one is cut at headings where it can be."""
    found, first, last = [], "", ""
    for page in pages:
        for text in _packed(_sections(page.text), PASSAGE_SIZE):
            above = (name, first, "" if _HEADING.match(text) else last)
            title = " ".join(dict.fromkeys(part[:_TITLE_CHARS] for part in above if part))
            found += [Passage(text.strip(), page.number, title)] if text.strip() else []
            for heading in filter(None, map(_HEADING.match, text.splitlines())):
                first, last = first or heading[1], heading[1]
    return found


def terms(text: str) -> list[str]:
    """Stems of words. Chinese has no spaces, so its pairs of characters stand for words."""
    found: list[str] = []
    for run, word in _TOKEN.findall(fold(text)):
        found += [_stem(word[:_TERM_CHARS])] if word else list(map(str.__add__, run, run[1:])) or [run]
    return found


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    import Stemmer

    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # One stemmer cannot be shared between threads.


def _sections(text: str) -> Iterator[str]:
    for section in re.split(r"(?m)^(?=#{1,6} )", text):
        yield from _fitting(section, PASSAGE_SIZE, (_PARAGRAPH_END, *_FINER_BREAKS))


def _fitting(text: str, most: int, breaks: tuple[re.Pattern[str], ...] = _FINER_BREAKS) -> list[str]:
    """Pieces of at most that size, cut at the coarsest break that will do."""
    if size(text) <= most:
        return [text]
    if not breaks:
        return [text[start : start + most // 3] for start in range(0, len(text), most // 3)]
    return _packed((piece for part in _split(text, breaks[0]) for piece in _fitting(part, most, breaks[1:])), most)


def _packed(pieces: Iterable[str], most: int) -> list[str]:
    packs, filled = [""], 0
    for piece in pieces:
        if filled and filled + size(piece) > most:
            packs.append("")
            filled = 0
        packs[-1] += piece
        filled += size(piece)
    return packs


def _split(text: str, after: re.Pattern[str]) -> list[str]:
    ends = [0, *(match.end() for match in after.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(ends) if start < end]
