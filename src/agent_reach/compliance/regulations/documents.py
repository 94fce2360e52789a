"""JSON, YAML and TOML files that people write."""

import json
import tomllib
from pathlib import Path
from typing import Any

from agent_reach.decoding import decoded

MAX_BYTES = 20_000_000
SUFFIXES = (".json", ".yaml", ".yml", ".toml")


def read_data(path: Path) -> Any:
    """Numbers stay as they were written, since clause 7.10 is not 7.1. Raises `ValueError`."""
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError("this format is not read; save it as YAML, JSON or TOML")
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB; split it")
    if not (text := decoded(path).lstrip("\ufeff")).strip():
        raise ValueError("it is empty")
    try:
        if path.suffix.lower() == ".json":
            return json.loads(text, parse_int=str, parse_float=str)
        return tomllib.loads(text, parse_float=str) if path.suffix.lower() == ".toml" else _yaml(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: invalid JSON: {error.msg}; check the commas and quotes") from None
    except RecursionError:
        raise ValueError("it is nested too deeply; flatten it") from None


def _yaml(text: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Literal(SafeConstructor):
        pass

    for tag in ("int", "float", "bool", "timestamp"):
        Literal.add_constructor(f"tag:yaml.org,2002:{tag}", SafeConstructor.construct_yaml_str)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = Literal
    try:
        return yaml.load(text)
    except (YAMLError, TypeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "it cannot be parsed")
        place = f"line {mark.line + 1}: " if mark else ""
        raise ValueError(f"{place}invalid YAML: {problem}; check the indentation and the quotes") from None
