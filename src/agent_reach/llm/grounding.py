"""A model may choose, convert and compose. It may not invent an id or a name."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from agent_reach.contracts.schema import Schema, fields_of, flattened, label_key
from agent_reach.language.text import HAN, fold, split_name
from agent_reach.language.words import in_every_language
from agent_reach.masking import text_of

_CONVERTED = ("date", "time", "date-time", "duration")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T][\d:.+Z-]+)?)?|\d\d:\d\d(:\d\d)?")
_TOKEN = re.compile(
    r"[\w.+-]+@[\w.-]+\w|(?<![A-Za-z\d])(?:(?!RMB|CNY|USD|EUR)[A-Za-z]+[-_]?\d{3,}(?:[-_]?[A-Za-z\d])*|\d{6,}[1-9]\d*)",
    re.ASCII,
)
"""What looks like an id, an address or an account, inside prose."""
_WORD = re.compile(f"[{HAN}]{{1,2}}|[^\\W{HAN}]+")
_PROSE_WORDS = 7
_LONG_NUMBER = 7
_SENTENCE = re.compile(r"[\s，。！？；,.!?;]")
_PARTIES = ("customer", "user", "employee", "contact", "company", "product")


class Ground:
    """All that was said: the request, its context and earlier outputs."""

    def __init__(self, *sources: Any) -> None:
        self._text = fold("\n".join(_texts(sources)))

    def holds(self, value: str) -> bool:
        """T1008 is not in "T10086", nor 12 in "12.5"."""
        folded = fold(value)
        # A long number may have been written in groups.
        is_long_number = folded.isdecimal() and len(folded) >= _LONG_NUMBER
        wanted = "[ ,-]?".join(folded) if is_long_number else r"\s+".join(map(re.escape, folded.split()))
        before = r"(?<![a-z\d])(?<!\d[._-])" if re.match(r"[a-z\d]", folded) else ""
        after = r"(?![a-z\d]|[._-]\d)" if re.search(r"[a-z\d]\Z", folded) else ""
        return re.search(before + wanted + after, self._text) is not None

    def inventions(self, arguments: Mapping[str, Any], schema: Schema | None) -> Iterator[tuple[str, str]]:
        """The argument and the value, for each id or name that comes from nowhere."""
        fields = fields_of(schema)
        for name, value in arguments.items():
            yield from self._in(name, value, flattened(fields.get(name)))

    def _in(self, name: str, value: Any, field: Schema) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            yield from self.inventions(value, field)
        elif isinstance(value, list):
            for item in value:
                yield from self._in(name, item, flattened(field.get("items")))
        elif value is None or isinstance(value, bool) or value == field.get("default") or "enum" in field:
            return
        elif not isinstance(value, str):
            is_code = type(value) is int and len(str(value).rstrip("0")) >= _LONG_NUMBER
            if (_means(name, "id") or is_code) and not self._names(value, field):
                yield name, str(value)
        elif is_prose(name, value, field):
            yield from ((name, token) for token in _TOKEN.findall(value) if not self.holds(token))
        elif not (self._names(value, field) or _is_converted(name, value, field)):
            yield name, value

    def _names(self, value: Any, field: Schema) -> bool:
        labels = field.get("labels", {}).get(label_key(value), ())
        return any(self.holds(text) for text in (str(value).removesuffix(".0"), *labels))


def _is_converted(name: str, value: str, field: Schema) -> bool:
    """A date, or a setting such as a currency or an order of sorting, is rightly spelt otherwise than it was said."""
    if field.get("format") in _CONVERTED:
        return True
    if _means(name, "id", "name", "account", "address", "email", "phone", *_PARTIES):
        return False
    return bool(_DATE.fullmatch(value)) or _means(name, "currency") or any(map(_is_setting, split_name(name)))


def _is_setting(word: str) -> bool:
    return word in in_every_language("react", "settings")


def is_prose(name: str, value: str, field: Schema) -> bool:
    """Text that a model is expected to write itself."""
    if field.keys() & {"pattern", "examples", "labels", "format"} or _means(name, "id", "name", "address", "email"):
        return False
    if _means(name, "reason", "title", "note", "query") or set(split_name(name)) & set(
        in_every_language("react", "prose")
    ):
        return True
    return not _means(name, *_PARTIES) and bool(_SENTENCE.search(value)) and len(_WORD.findall(value)) >= _PROSE_WORDS


def _means(name: str, *keys: str) -> bool:
    last = (split_name(name) or [""])[-1]
    terms = (term for key in keys for term in in_every_language("glossary", key))
    return any(last in (term, f"{term}s") or (not term.isascii() and last.endswith(term)) for term in terms)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
    elif value is not None:
        yield text_of(value)
