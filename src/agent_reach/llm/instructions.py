"""Prompt files: ours, unless the project's `templates/` has one of the same name."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from agent_reach.errors import ModelError
from agent_reach.language.templates import render

_OURS = files("agent_reach.llm") / "prompts"


def prompt_names() -> list[str]:
    return sorted(entry.name.removesuffix(".md") for entry in _OURS.iterdir() if entry.name.endswith(".md"))


def instructions(name: str, overrides: Mapping[str, str], values: Mapping[str, Any]) -> str:
    try:
        return render(overrides[name] if name in overrides else _ours(name), values)
    except Exception as error:  # a project's template may raise anything
        raise ModelError(f"the prompt {name!r} cannot be filled in: {error}") from None


@cache
def _ours(name: str) -> str:
    return (_OURS / f"{name}.md").read_text(encoding="utf-8")
