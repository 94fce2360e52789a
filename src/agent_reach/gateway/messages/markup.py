"""A value as text, in each kind of markup.

The chat services document no escape, so a sign that they would act on becomes its full-width twin.
"""

import html
import re
from collections.abc import Callable
from typing import Literal

Format = Literal["text", "markdown", "html", "data"]
Escape = Callable[[str], str]

_TO_FULL_WIDTH = 0xFEE0
_IN_CHAT = r"[<>\[\]]|(?<![A-Za-z0-9])@|@(?!(?!(?i:all|everyone|here|channel)\b)[A-Za-z0-9-]{1,63}\.[A-Za-z0-9])"
_CHAT = re.compile(_IN_CHAT, re.ASCII)
_MARKDOWN = re.compile(rf"{_IN_CHAT}|[*`~#|()\\]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[-+=](?!\d)", re.ASCII)
_NUMBERED = re.compile(r"^(\d+)\.(?= |$)")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", text).strip()


def in_chat(text: str) -> str:
    """Even a text message has tags, links and mentions. An e-mail address keeps its `@`."""
    return _CHAT.sub(_widened, text)


def in_markdown(text: str) -> str:
    return _NUMBERED.sub(r"\1．", _MARKDOWN.sub(_widened, one_line(text)))


def _widened(sign: re.Match[str]) -> str:
    return chr(ord(sign[0]) + _TO_FULL_WIDTH)


POSTED: dict[Format, Escape] = {"text": in_chat, "markdown": in_markdown, "html": html.escape, "data": str}
MAILED: dict[Format, Escape] = {"text": str, "html": html.escape}
