"""Tells a model's answer from its thinking and its calls, in a whole reply and while it streams."""

import re

from agent_reach.contracts.chat import OnText
from agent_reach.llm.calls import TAG, whole_characters

OPEN, CLOSE = "<think>", "</think>"

_TAGS = re.compile(f"{TAG}|{CLOSE}")
_TAGS_OR_JSON = re.compile(rf"{TAG}|{CLOSE}|```|\[TOOL_CALLS\]|(?:\[\s*)?\{{")
_UNDECIDED = re.compile(r"\s*(?:<[/a-z_]{0,10}|`{1,2}|\[[A-Z_]{0,10}\s*|[\ud800-\udbff])?\Z")


def parted(text: str) -> tuple[str, str]:
    """The thinking and the answer. Some chat templates open the tag themselves, so that only its end is seen."""
    before, closed, after = text.lstrip().partition(CLOSE)
    if before.startswith(OPEN) or (closed and not _quoted(before)):
        return before.removeprefix(OPEN).strip(), after.strip()
    return "", text.strip()


def _quoted(before: str) -> bool:
    """Whether a tag after this text is within a JSON string, or a span of code."""
    return before.startswith('{"') or before.endswith("`") or bool(re.match(r'\{\s+"', before))


class Speech:
    """Passes on what is surely the answer, and holds back the rest until `finish`."""

    def __init__(self, on_text: OnText, *, tools: bool, thinks_first: bool) -> None:
        self._on_text = on_text
        self._stops = _TAGS_OR_JSON if tools else _TAGS
        self._thinking = thinks_first
        self._closed = False
        self._held = self._said = ""

    def feed(self, piece: str, *, after_thinking: bool) -> None:
        """With `after_thinking`, the server has itself set the thinking apart."""
        self._held += piece
        if after_thinking:
            self._thinking, self._closed = False, True
        if not self._closed:
            before, closed, after = self._held.partition(CLOSE)
            self._thinking = self._thinking or (not self._said and before.lstrip().startswith(OPEN))
            if closed and (self._thinking or not _quoted(self._said + before)):
                self._held, self._said, self._thinking, self._closed = after, "", False, True
        if self._thinking:
            return
        if not self._said:
            self._held = self._held.lstrip()
        stop = self._stops.search(self._held)
        undecided = _UNDECIDED.search(self._held[: stop.start()] if stop else self._held)
        if undecided and (sure := whole_characters(self._held[: undecided.start()])):
            self._held, self._said = self._held[undecided.start() :], self._said + sure
            self._on_text(sure)

    def finish(self, answer: str) -> None:
        if answer.startswith(self._said) and (rest := answer[len(self._said) :]):
            self._on_text(rest)
