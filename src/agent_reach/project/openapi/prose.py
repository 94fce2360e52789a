"""A document's Markdown, cut down to the few plain sentences that a router can use."""

import re

_READ_CHARS = 2000
_ASIDE = re.compile(r"```.*?(?:```|\Z)|^\s*[#|].*?$", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_MARKS = re.compile(r"<[^<>]*>|https?://\S+|[*`]+|^\s*>", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。！？])")


def plain(markdown: str, most_chars: int) -> str:
    """As many whole sentences of the first paragraph as fit."""
    text = _MARKS.sub("", _LINK.sub(r"\1", _ASIDE.sub("", markdown[:_READ_CHARS])))
    paragraph = " ".join(re.split(r"\n\s*\n", text.strip())[0].split())
    kept, *sentences = _SENTENCE_END.split(paragraph)
    for sentence in sentences:
        if len(kept) + len(sentence) >= most_chars:
            break
        kept += f" {sentence}"
    return kept[:most_chars].strip()
