"""The built-in detectors, with a project's own rules and the values that a schema has marked."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote

from agent_reach.contracts.schema import Schema, flattened, member
from agent_reach.masking.detectors import mask, mask_text
from agent_reach.masking.spans import StandIn, by_kind, replaced

PRIVATE = "[private]"
_SHORTEST = 3
"""A shorter value would be found everywhere."""
_RULE_TIMEOUT_S = 0.25


class Masker:
    """`rules` maps a kind to a pattern, and `known` a value's text to its kind."""

    def __init__(
        self, rules: Mapping[str, str] | None = None, known: Mapping[str, str] | None = None, shortest: int = _SHORTEST
    ) -> None:
        self._rules = rules or {}
        self._known = {text: kind for text, kind in (known or {}).items() if len(text) >= shortest}

    def knowing(self, known: Mapping[str, str]) -> "Masker":
        return Masker(self._rules, {**self._known, **known}) if known else self

    def __call__(self, value: Any) -> Any:
        return mask(self._own(value) if self._rules or self._known else value)

    def text(self, text: str, stand_in: StandIn) -> str:
        return mask_text(self._by_rules(self._by_values(text, stand_in), stand_in), stand_in)

    def _own(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {
                self._by_rules(key) if isinstance(key, str) else key: self._own(item) for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._own(item) for item in value]
        if isinstance(value, str):
            return self._by_rules(self._by_values(value))
        if isinstance(value, int | float) and (kind := self._known.get(text_of(value))):
            return f"[{kind}]"
        return masked if type(value) is int and (masked := self._by_rules(str(value))) != str(value) else value

    def _by_values(self, text: str, stand_in: StandIn = by_kind) -> str:
        parts, done = [], 0
        for _, start, end in self._finder.find_matches_as_indexes(text) if self._known else ():
            if not (_is_word(text[start - 1 : start + 1]) or _is_word(text[end - 1 : end + 1])):
                parts += [text[done:start], stand_in(text[start:end], self._known[text[start:end]])]
                done = end
        return "".join([*parts, text[done:]])

    def _by_rules(self, text: str, stand_in: StandIn = by_kind) -> str:
        for kind, pattern in self._rules.items():
            import regex

            try:  # ASCII, so that `\b` holds beside a Chinese character
                found = list(regex.finditer(pattern, text, regex.ASCII, concurrent=False, timeout=_RULE_TIMEOUT_S))
                text = replaced(text, [(one.start(), one.end(), kind) for one in found], stand_in)
            except TimeoutError:
                return f"[{kind}]"
        return text

    @cached_property
    def _finder(self) -> Any:
        from ahocorasick_rs import AhoCorasick, MatchKind

        return AhoCorasick(list(self._known), matchkind=MatchKind.LeftmostLongest)


def marked(value: Any, schema: Schema | None, kind: str | None = None) -> Iterator[tuple[str, str]]:
    """The text and kind of each plain value under a field that is marked `sensitive`; with `kind`, of every one."""
    kind = kind or _kind(schema)
    if isinstance(value, dict):
        for name, item in value.items():
            if (field := member(schema or {}, name)) or kind:
                yield from marked(item, field, kind)
    elif isinstance(value, list):
        for item in value:
            yield from marked(item, flattened((schema or {}).get("items")), kind)
    elif kind and value is not None:
        text = text_of(value)  # a target may repeat it as it stood in the URL, and a prompt as JSON
        spellings = {text, quote(text, safe="", errors="replace"), json.dumps(text, ensure_ascii=False)[1:-1]}
        yield from ((spelling, kind) for spelling in spellings)


def redacted(value: Any, schema: Schema | None) -> Any:
    """With each field that is marked `sensitive` replaced by its kind."""
    if (kind := _kind(schema)) and value is not None:
        return f"[{kind}]"
    if isinstance(value, dict) and schema:
        return {name: redacted(item, member(schema, name)) for name, item in value.items()}
    if isinstance(value, list) and schema and "items" in schema:
        return [redacted(item, flattened(schema["items"])) for item in value]
    return value


def text_of(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _kind(schema: Schema | None) -> str | None:
    mark = schema.get("sensitive") if schema else None
    return "private" if mark is True else mark or None


def _is_word(pair: str) -> bool:
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
