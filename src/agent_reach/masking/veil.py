"""Masking that can be lifted again, so that a model can pass on a value that it never sees."""

import re
from collections.abc import Callable
from typing import Any

from agent_reach.masking.masker import Masker

_STAND_IN = re.compile(r"\[\w+_[A-Z]+\]")
_OPEN_END = re.compile(r"\[\w{0,60}\Z")


class Veil:
    """For one exchange. The first phone number becomes `[phone_A]`, and the next `[phone_B]`."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._stand_ins: dict[str, str] = {}
        self._values: dict[str, str] = {}

    def cover(self, value: Any) -> Any:
        if type(value) is int and (covered := self.cover(str(value))) != str(value):
            return covered
        return _each_text(value, lambda text: self._masker.text(text, self._stand_in), self.cover)

    def lift(self, value: Any) -> Any:
        return _each_text(value, self._lifted, self.lift) if self._values else value

    def lifting(self, emit: Callable[[str], None]) -> Callable[[str], None]:
        """For a stream, where a stand-in may be split over pieces. An empty piece ends it."""
        held = ""

        def take(piece: str) -> None:
            nonlocal held
            text = held + piece
            cut = found.start() if piece and self._values and (found := _OPEN_END.search(text)) else len(text)
            held = text[cut:]
            if cut:
                emit(self._lifted(text[:cut]))

        return take

    def _lifted(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: self._values.get(found[0], found[0]), text)

    def _stand_in(self, value: str, kind: str) -> str:
        if value not in self._stand_ins:
            # Letters, since a digit could be taken for part of a number beside it.
            letters = "".join(chr(ord("A") + int(digit)) for digit in str(len(self._values)))
            self._stand_ins[value] = f"[{re.sub(r'[^0-9A-Za-z]', '_', kind)}_{letters}]"
            self._values[self._stand_ins[value]] = self._lifted(value)
        return self._stand_ins[value]


def _each_text(value: Any, change: Callable[[str], str], within: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: within(item) for key, item in value.items()}
    if isinstance(value, list):
        return [within(item) for item in value]
    return change(value) if isinstance(value, str) else value
