"""The fixed sentences, and the names by which a reply calls skills and fields."""

from typing import Any

from agent_reach.contracts.model import Language
from agent_reach.contracts.schema import Schema
from agent_reach.contracts.skill import Skill
from agent_reach.language.text import in_language
from agent_reach.language.words import words

_LONGEST_LABEL = 40


def say(language: Language, key: str, /, **values: Any) -> str:
    return str(words(language, "replies")[key]).format(**values)


def listed(language: Language, items: list[str]) -> str:
    return say(language, "comma").join(items)


def titled(language: Language, label: str, subject: str) -> str:
    return say(language, "titled", label=label, subject=subject) if subject else label


def skill_label(skill: Skill, language: Language) -> str:
    """Its name is English, so an English description serves a Chinese reply at least as well."""
    label = in_language(skill.description, language) or in_language(skill.description, "en") or skill.name
    return label.rstrip(".。")


def field_label(name: str, field: Schema, language: Language) -> str:
    for text in (field.get("title"), field.get("description")):
        if text and (label := in_language(text, language)) and len(label) <= _LONGEST_LABEL:
            return label.rstrip(".。")
    return say(language, "task") if name == "user_input" else name
