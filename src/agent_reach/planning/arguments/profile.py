"""What a skill's declaration says about where its arguments stand in a request."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

from agent_reach.contracts.schema import Checker, Schema, fields_of, label_key, types_of
from agent_reach.contracts.skill import Example, Skill
from agent_reach.language.text import fold
from agent_reach.language.words import in_every_language
from agent_reach.planning.arguments.finder import is_joined
from agent_reach.planning.arguments.patterns import Pattern, compiled
from agent_reach.planning.arguments.quantities import find_quantities, units
from agent_reach.planning.arguments.tokens import Token, keys_of, tokenize, tokens_of

Shape = Literal["choice", "pattern", "id", "number", "date", "time", "flag", "email", "url", "text", "other"]

PEOPLE = frozenset({"#customer", "#user", "#employee", "#contact"})
THINGS = PEOPLE | {
    *("#order", "#invoice", "#ticket", "#tracking", "#account", "#product", "#contract", "#project", "#task"),
    *("#device", "#coupon", "#refund", "#payment", "#booking", "#flight", "#room", "#phone"),
}
"""The glossary's keys for what has an id of its own."""
PROSE = frozenset({"#reason", "#title", "#note", "#query", "#address"})
_GENERIC = frozenset({"#id", "#name", "#low", "#high"})
_FORMATS: dict[Any, Shape] = {"date": "date", "date-time": "date", "time": "time", "email": "email", "uri": "url"}
_BY_NAME: dict[str, Shape] = {"#date": "date", "#time": "time", "#email": "email", "#url": "url", "#phone": "id"}
_LIMITS = {
    *("type", "enum", "pattern", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_BRACKETED = re.compile(r"[(:]([^():]{1,6})(?:\)|$)")


class Field:
    """One argument. Only its known values are worked out at once: most skills are never read."""

    def __init__(self, name: str, declared: Schema, examples: list[Example], *, required: bool) -> None:
        self.name, self.required, self._examples = name, required, examples
        outer = _flattened(declared)
        self.is_array = "array" in types_of(outer)
        self.schema = _flattened(outer.get("items", {})) if self.is_array else outer
        self.types = types_of(self.schema) - {"null"}
        self.description = str(outer.get("description") or self.schema.get("description") or outer.get("title", ""))
        self.closed = "enum" in self.schema
        self.coded = self.closed or (("labels" in self.schema or "labels" in outer) and "examples" not in self.schema)
        self.known = dict(self._known_values(outer))

    def _known_values(self, outer: Schema) -> Iterator[tuple[str, Any]]:
        listed = list(self.schema.get("enum") or self.schema.get("examples") or ())
        if self.is_array and not self.closed:
            listed += [item for example in outer.get("examples", ()) if isinstance(example, list) for item in example]
        for value in listed:
            if isinstance(value, str) and (key := fold(value).strip()):
                if "_" in key:
                    yield key.replace("_", " "), value
                yield key, value
        labels = {**outer.get("labels", {}), **self.schema.get("labels", {})}
        if not labels and self.types & {"integer", "number"}:
            found = (match for legend in _legends() for match in legend.finditer(fold(self.description)))
            labels = {match["code"]: [match["name"]] for match in found}
        declared = {label_key(value): value for value in listed} if labels else {}
        for code, names in labels.items():
            value = declared.get(label_key(code), self._typed(label_key(code)))
            for name in names if isinstance(names, list) else [names]:
                if key := fold(str(name)).strip():
                    yield key, value

    def _typed(self, code: str) -> Any:
        if "boolean" in self.types:
            return code == "true"
        if "string" not in self.types and self.types and re.fullmatch(r"-?\d+(\.\d+)?", code):
            return float(code) if "." in code else int(code)
        return code

    @cached_property
    def _name_tokens(self) -> list[Token]:
        return tokens_of(self.name)

    @cached_property
    def name_keys(self) -> frozenset[str]:
        return keys_of(self._name_tokens)

    @cached_property
    def keys(self) -> frozenset[str]:
        """All that its name and description say, a unit in brackets included."""
        bracketed = (units().get(unit.strip()) for unit in _BRACKETED.findall(fold(self.description)))
        keys = self.name_keys | keys_of(tokens_of(self.description)) | frozenset(filter(None, bracketed))
        # What is wrong is the reason for a repair, but "problem_type" is not.
        return keys | {"#reason"} if "#problem" in keys_of(self._name_tokens[-1:]) else keys

    @cached_property
    def measures(self) -> frozenset[str]:
        """The kinds of unit that its numbers may carry."""
        return self.keys.intersection(units().values())

    @cached_property
    def measured(self) -> dict[tuple[Any, Any, str | None], Any]:
        """Its choices that are quantities, by worth, so that "两个小时" finds "2小时"."""
        choices = self.known.items() if self.closed else ()
        found = ((each, key, value) for key, value in choices for each in find_quantities(key))
        return {(q.low, q.high, q.unit): value for q, key, value in found if q.unit and q.end - q.start == len(key)}

    @cached_property
    def abbreviations(self) -> dict[str, Any]:
        """The initials of its known values, where they fit only one."""
        fits = defaultdict(list)
        for key, value in self.known.items():
            if " " in key:
                fits["".join(word[0] for word in key.split())].append(value)
        return {initials: values[0] for initials, values in fits.items() if len(values) == 1}

    @cached_property
    def is_absence(self) -> bool:
        return any("lacking" in token.parts for token in self._name_tokens)

    @cached_property
    def cues(self) -> dict[str, float]:
        """The words that point at it, by weight. "Id" and "name" fit too many fields to count for much."""
        weights = dict.fromkeys(self.keys, 0.7) | dict.fromkeys(self.name_keys, 1.0)
        for token in (*self._name_tokens, *tokens_of(self.description)):
            if token.keys & _GENERIC and "#count" not in token.keys:
                weights |= dict.fromkeys(token.keys, 0.3)
        return weights

    @cached_property
    def role(self) -> str | None:
        """ "low" or "high" for one end of a range; "origin" or "target" for one end of a move."""
        ranged = self.shape in ("number", "date", "time")
        first, second = ("low", "high") if ranged else ("origin", "target")
        said = {part for token in self._name_tokens for part in token.parts}
        for keys in (self.name_keys | {f"#{part}" for part in said}, self.keys):
            opens, closes = keys & {f"#{first}", "#origin"}, keys & {f"#{second}", "#target"}
            if bool(opens) != bool(closes):
                return first if opens else second
        return None

    @cached_property
    def pattern(self) -> Pattern | None:
        source = self.schema.get("pattern")
        return compiled(source) if isinstance(source, str) else None

    @cached_property
    def shape(self) -> Shape:
        last = self._name_tokens[-1].keys if self._name_tokens else frozenset()
        if "boolean" in self.types:
            return "flag"
        if self.types and self.types <= {"integer", "number"}:
            if self.closed and self.known:
                return "choice"
            return "id" if "#id" in last else "number"
        if self.types and "string" not in self.types:
            return "other"
        if self.closed:
            return "choice" if self.known else "number"
        if self.schema.get("format") in _FORMATS:
            return _FORMATS[self.schema["format"]]
        if self.name_keys & {"#date", "#month", "#year"} and not self.known:
            return "date"
        if self.pattern and not self.pattern.is_loose:
            return "pattern"
        return next((_BY_NAME[key] for key in _BY_NAME if key in last), None) or self._plain_shape(last)

    def _plain_shape(self, last: frozenset[str]) -> Shape:
        described = tokens_of(self.description)[:4]
        says_id = any("#id" in token.keys for token in described) and not self.keys & (PROSE | {"#name"})
        return "id" if "#id" in last or says_id else "text"

    @cached_property
    def contexts(self) -> frozenset[tuple[int, str]]:
        """The words that stand just before (-1) and after (1) its value in the skill's examples."""
        seen = set()
        for example in self._examples:
            given, folded = (example.args or {}).get(self.name), fold(example.text)
            for value in given if isinstance(given, list) else [given]:
                spelt = f"{value:g}" if isinstance(value, float) else fold(str(value))
                match = re.search(rf"(?<![a-z0-9]){re.escape(spelt)}(?![a-z0-9])", folded)
                if value is not None and spelt and match:
                    tokens = tokenize(folded, [match.span()])
                    seen |= {(-1, token.text) for token in [t for t in tokens if t.end <= match.start()][-1:]}
                    seen |= {(1, token.text) for token in [t for t in tokens if t.start >= match.end()][:1]}
        return frozenset(seen)

    @cached_property
    def _checker(self) -> Checker:
        return Checker({key: value for key, value in self.schema.items() if key in _LIMITS})

    def accepts(self, value: Any) -> bool:
        return self._checker.accepts(value)


@cache
def _legends() -> list[re.Pattern[str]]:
    return [re.compile(legend) for legend in in_every_language("numbers", "legend")]


def _flattened(schema: Any) -> Schema:
    """An optional field, as Pydantic writes one, is read as the field itself."""
    if not isinstance(schema, dict):
        return {}
    options = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ()) if isinstance(each, dict)]
    options = [option for option in options if option.get("type") != "null"]
    outer = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "allOf")}
    if len(options) == 1:
        return options[0] | outer
    if options and all("const" in option for option in options):
        return outer | {"enum": [option["const"] for option in options]}
    return schema | {"enum": [schema["const"]]} if "const" in schema else schema


@dataclass(frozen=True)
class Vocabulary:
    keys: frozenset[str]
    parts: frozenset[str]
    text: str

    def says(self, folded: str) -> bool:
        """Whether it holds these very words: "pro" is not in "product"."""
        folded = folded.replace("-", " ")
        at = self.text.find(folded)
        while at >= 0 and (is_joined(self.text, at) or is_joined(self.text, at + len(folded))):
            at = self.text.find(folded, at + 1)
        return at >= 0

    @classmethod
    def of(cls, texts: list[str]) -> "Vocabulary":
        tokens = [token for text in texts for token in tokens_of(text)]
        parts = frozenset(part for token in tokens for part in token.parts)
        return cls(keys_of(tokens), parts, "\n".join(re.sub("[_-]", " ", fold(text)) for text in texts))


class Profile:
    """A skill as the reader sees it. It holds no reference to the skill, so that it can be dropped with it."""

    def __init__(self, skill: Skill) -> None:
        self.takes_whole, self.writes = skill.input_schema is None, skill.effect == "write"
        required = (skill.input_schema or {}).get("required", ())
        self.fields = [
            Field(name, schema, skill.examples, required=name in required)
            for name, schema in fields_of(skill.input_schema).items()
        ]
        self._purpose, self._examples, self._output = (
            [skill.name, skill.description],
            skill.examples,
            skill.output_schema,
        )

    def implied_role(self, field: Field) -> str | None:
        """Of exactly two dates or times, such as a pick-up and a return, the one declared first is the earlier."""
        pair = [each for each in self.fields if each.shape == field.shape]
        if field.shape not in ("date", "time") or len(pair) != 2:
            return None
        return "low" if field is pair[0] else "high"

    @cached_property
    def purpose(self) -> Vocabulary:
        """Its name and description."""
        return Vocabulary.of(self._purpose)

    @cached_property
    def topic(self) -> frozenset[str]:
        """What its name says beyond what it takes: the "balance" of `account_balance(account_id)`."""
        return keys_of(tokens_of(self._purpose[0])).difference(*(field.keys for field in self.fields))

    @cached_property
    def wording(self) -> Vocabulary:
        """Its purpose, and its examples without their arguments."""
        texts = []
        for example in self._examples:
            text = fold(example.text)
            for given in (example.args or {}).values():
                for value in given if isinstance(given, list) else [given]:
                    text = text.replace(fold(value), ",") if isinstance(value, str) and value else text
            texts.append(text)
        return Vocabulary.of(self._purpose + texts)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Every word that it uses for what it does, takes and gives."""
        outputs = keys_of(token for text in _described(self._output or {}) for token in tokens_of(text))
        return self.wording.keys.union(outputs, *(field.keys for field in self.fields))


def _described(schema: Schema) -> Iterator[str]:
    yield str(schema.get("description", ""))
    for name, field in fields_of(schema).items():
        yield name
        yield from _described(field)
    if isinstance(items := schema.get("items"), dict):
        yield from _described(items)
