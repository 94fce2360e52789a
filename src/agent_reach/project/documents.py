"""A project's files as text and as data."""

import json
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

_SUFFIXES = (".yaml", ".yml", ".json")
_SHORT = 20_000
_QUOTING = "quote text that holds ': ' or starts with a brace"


class _Constructor(SafeConstructor):
    """JSON Schema has no dates, so an unquoted one stays as it was written."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def documents_in(folder: Path) -> list[Path]:
    """Hidden files are what editors and archivers leave behind."""
    found = (path for path in folder.glob("*") if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."))
    return sorted(found)


def read_text(path: Path) -> str:
    """Raises `ValueError`."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise ValueError(f"cannot read {path} ({error.strerror}); check its path and permissions") from None


def read_document(path: Path) -> dict[str, Any]:
    """Raises `ValueError`, which quotes no line of the file: a secret may be on it."""
    text = read_text(path)
    try:
        data = (_parse_json if path.suffix.lower() == ".json" else _parse_yaml)(text) if text.strip() else None
        json.dumps(data, default=_refuse)
    except TypeError:
        raise ValueError(f"invalid YAML: a mapping or list is used as a key; {_QUOTING}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply; flatten it") from None
    if data is not None and not isinstance(data, dict):
        raise ValueError("the file must hold one mapping of keys to values, not a list or a bare value")
    return data or {}


def _refuse(value: object) -> None:
    raise ValueError(f"a YAML tag made a {type(value).__name__} value, which JSON does not have; remove the tag")


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_distinct)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: invalid JSON: {error.msg}; check the commas and quotes") from None


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"duplicate key {key!r}; keep one")
        fields[key] = value
    return fields


def _parse_yaml(text: str) -> Any:
    """Parsing is a third of loading a project, which a reload and a user's tests do again and again."""
    return deepcopy(_load_short_yaml(text)) if len(text) < _SHORT else _load_yaml(text)


@lru_cache(256)
def _load_short_yaml(text: str) -> Any:
    return _load_yaml(text)


def _load_yaml(text: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return yaml.load(text)
    except DuplicateKeyError as error:
        key = str(error.problem).removeprefix("found ").partition(" with value")[0]
        raise ValueError(f"line {error.problem_mark.line + 1}: {key}; keep one") from None
    except MarkedYAMLError as error:
        opened = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise ValueError(
            f"line {error.problem_mark.line + 1}: invalid YAML: {error.problem}{opened}; "
            f"check the indentation, and {_QUOTING}"
        ) from None
    except YAMLError:
        raise ValueError("invalid YAML: it holds a control character; save it as plain UTF-8 text") from None
