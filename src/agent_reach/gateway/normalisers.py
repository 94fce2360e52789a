"""Mends the values of an output as its schema's `normalizers` say, and checks what is left."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any
from unicodedata import normalize

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.schema import Checker, Normaliser, Schema, flattened, member
from agent_reach.contracts.scope import Emit
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.values import exact
from agent_reach.language.words import in_every_language
from agent_reach.masking import redacted

_NUMBER = re.compile(r"([+-]?)[¥$€£]?((?:\d{1,3}(?:,\d{3})+|\d{1,60})(?:\.\d{1,60})?|\.\d{1,60})([eE][+-]?\d{1,2})?")
_DAY = re.compile(r"(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?|(\d\d)(\d\d))(?:[ T]\d\d?:\d\d.*)?")
_MILLISECONDS_FROM = 10**11
_CHANGES_SHOWN = 20
_FAULTS_SHOWN = 3


def _text(value: Any) -> str:
    return normalize("NFKC", value).strip() if isinstance(value, str) else ""


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _number(value: Any) -> Any:
    """Only what has one reading: "1,5" is left to fail its schema."""
    found = _NUMBER.fullmatch(_text(value))
    return exact(Decimal("".join(found.groups("")).replace(",", ""))) if found else value


def _boolean(value: Any) -> Any:
    word = str(value) if type(value) is int else _text(value).lower()
    return next((meaning == "yes" for meaning in ("yes", "no") if word in in_every_language("values", meaning)), value)


def _date(value: Any) -> Any:
    if found := _DAY.fullmatch(str(value) if type(value) is int else _text(value)):
        with suppress(ValueError):
            return date(*(int(part) for part in found.groups() if part)).isoformat()
    return value


def _moment(value: Any) -> Any:
    if type(seconds := _number(value)) in (int, float):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(seconds / (1000 if seconds >= _MILLISECONDS_FROM else 1), UTC).isoformat()
    return value


def _list(value: Any) -> Any:
    return [part.strip() for part in re.split("[,，、;；]", value) if part.strip()] if isinstance(value, str) else value


NORMALISERS: dict[Normaliser, Callable[[Any], Any]] = {
    "trim": lambda value: value.strip() if isinstance(value, str) else value,
    "empty_to_zero": lambda value: 0 if _is_empty(value) else value,
    "empty_to_null": lambda value: None if _is_empty(value) else value,
    "empty_to_list": lambda value: [] if _is_empty(value) else value,
    "null_to_zero": lambda value: 0 if value is None else value,
    "null_to_empty": lambda value: "" if value is None else value,
    "null_to_false": lambda value: False if value is None else value,
    "string_to_number": _number,
    "string_to_boolean": _boolean,
    "string_to_date": _date,
    "string_to_list": _list,
    "timestamp_to_datetime": _moment,
    "number_to_string": lambda value: str(value) if type(value) in (int, float) else value,
    "single_to_list": lambda value: value if value is None or isinstance(value, list) else [value],
}


def conformed(reply: Reply, skill: Skill, outputs: Checker, emit: Emit) -> Reply:
    """A read that still does not fit may do better next time. A write has happened, whatever its reply."""
    if reply.status != "ok" or not skill.output_schema:
        return reply
    if outputs.normalises:
        changes: list[dict[str, Any]] = []
        reply = reply.model_copy(update={"output": _normalised(reply.output, skill.output_schema, "", changes)})
        if changes:
            shown = changes if skill.keep else [{"field": change["field"]} for change in changes]
            emit("normalised", {"count": len(changes), "changes": shown[:_CHANGES_SHOWN]})
    if outputs.accepts(reply.output):
        return reply
    faults = "; ".join(islice(_faults(reply.output, skill, outputs), _FAULTS_SHOWN))
    if skill.effect == "write":
        message = f"the write has happened, but its reply does not fit output_schema: {faults}"
        return Reply(status="failed", message=message, happened=True)
    return Reply(status="failed", message=f"the reply does not fit output_schema: {faults}", fault="passing")


def _faults(output: dict[str, Any], skill: Skill, outputs: Checker) -> Iterator[str]:
    """A fault quotes its value, which a private output's must not."""
    return outputs.faults(output, quiet=not skill.keep or outputs.has_marks)


def _normalised(value: Any, field: Schema, path: str, changes: list[dict[str, Any]], *, private: bool = False) -> Any:
    before, private = value, private or bool(field.get("sensitive"))
    for name in field.get("normalizers", ()):
        value = NORMALISERS[name](value)
    if value != before or type(value) is not type(before):
        changes.append(
            {"field": path} | ({} if private else {"from": redacted(before, field), "to": redacted(value, field)})
        )
    if isinstance(value, list) and "items" in field:
        each = flattened(field["items"])
        return [_normalised(item, each, f"{path}.{n}", changes, private=private) for n, item in enumerate(value)]
    if isinstance(value, dict) and field:
        return {
            name: _normalised(item, member(field, name), f"{path}.{name}".lstrip("."), changes, private=private)
            for name, item in value.items()
        }
    return value
