"""Leaders, walls and rules that a form draws with characters."""

import re
from collections.abc import Iterator

from agent_reach.compliance.judging.wording import has_content, is_label

_LEADER = r"(?:[.·•‧⋯] ?){4,}|…[… .]+|-{4,}(?![->])"
_BREAK = re.compile(rf"(?P<leader> ?(?:{_LEADER})(?: ?:)? *)|[|│┃║]")


def is_rule(text: str) -> bool:
    return re.fullmatch(r"[-=+*|\u2500-\u257f ]{8,}|[.·… ]{4,}", text) is not None


def pieces(text: str, *, goes_on: bool) -> Iterator[tuple[int, str]]:
    """The cells of a folded line, and where each starts. `goes_on` says that text stands to the line's right.

    A leader is the colon of the label before it, and a blank where it leads to nothing.
    """
    start = 0
    for found in _BREAK.finditer(text):
        piece = text[start : found.start()]
        if found["leader"] and has_content(piece):
            takes_colon = ":" not in piece and (is_label(piece.strip()) or not re.search(r"\d\S*$", piece))
            if takes_colon or piece.endswith(":"):
                fill = " " if goes_on or has_content(text[found.end() :]) else "_"
                piece += (":" * takes_colon).ljust(len(found[0]), fill)
        if piece.strip():
            yield start + len(piece) - len(piece.lstrip()), piece.lstrip() if found["leader"] else piece.strip()
        start = found.end()
    if rest := text[start:].lstrip():
        yield len(text) - len(rest), rest
