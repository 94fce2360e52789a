"""The texts that the router learns from."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Literal, Self

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.contracts.skill import Skill
from agent_reach.language.text import in_language
from agent_reach.language.words import LANGUAGES

Role = Literal["text", "name", "not_for", "refused", "background"]
NOBODY = -1

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_WORD = re.compile(r"[a-z]{3}|[^\x00-\x7f]")
_STAND_INS = {"[phone]": "5550100", "[id]": "5550100", "[card]": "5550100", "[email]": "name@example.com"}


@dataclass(frozen=True, order=True)
class Profile:
    """All that routing reads of a skill. Skills with equal profiles are one class, and so tie exactly."""

    name: str
    texts: tuple[str, ...]
    not_for: tuple[str, ...]
    taught: tuple[str, ...] = ()

    @classmethod
    def of(cls, skill: Skill) -> Self:
        name = _as_words(skill.name)
        descriptions = [in_language(skill.description, language) or "" for language in LANGUAGES]
        texts = _distinct([*descriptions, *(example.text for example in skill.examples)]) or (name or skill.name,)
        says_more = _WORD.search(name) and name != _as_words(texts[0])
        return cls(name if says_more else "", texts, _distinct(skill.not_for))


@dataclass(frozen=True)
class Row:
    text: str
    role: Role
    skill: int = NOBODY
    taught: bool = False


def profiles_of(offers: Sequence[Offer]) -> list[Profile]:
    """Where agents describe a skill in the same words, what each happens to call it is no reason to prefer one."""
    profiles = [Profile.of(offer.skill) for offer in offers]
    alike: dict[Profile, list[int]] = {}
    for index, profile in enumerate(profiles):
        alike.setdefault(replace(profile, name=""), []).append(index)
    for nameless, indices in alike.items():
        if len({offers[index].agent_id for index in indices}) == len(indices):
            shared = replace(nameless, name=" ".join(sorted({profiles[index].name for index in indices})).strip())
            for index in indices:
                profiles[index] = shared
    return profiles


def lessons_of(offers: Sequence[Offer], cases: Sequence[Case]) -> tuple[list[tuple[str, ...]], list[str]]:
    """The texts taught to each offer, and those taught as out of scope. Of two cases with one text, the later holds."""
    named: dict[tuple[str | None, str | None], list[int]] = {}
    for index, offer in enumerate(offers):
        for agent_id in (None, offer.agent_id):
            named.setdefault((offer.name, agent_id), []).append(index)
    takers = {
        unmasked(case.text).strip(): named.get((case.skill, case.agent_id), [])
        for case in cases
        if case.text.strip() and (case.skill is None or (case.skill, case.agent_id) in named)
    }
    taught: list[list[str]] = [[] for _ in offers]
    for text, indices in takers.items():
        for index in indices:
            taught[index].append(text)
    return [tuple(sorted(texts)) for texts in taught], sorted(text for text, indices in takers.items() if not indices)


def unmasked(text: str) -> str:
    """With a made-up value for each mask, which would otherwise be read as a word: "[card]" is not about cards."""
    for mask, stand_in in _STAND_INS.items():
        text = text.replace(mask, stand_in)
    return text


def rows_of(profiles: Sequence[Profile], refused: Sequence[str] = ()) -> list[Row]:
    rows = [Row(text, "refused", taught=True) for text in refused]
    for number, profile in enumerate(profiles):
        taught = set(profile.taught)
        rows += [Row(text, "text", number, text in taught) for text in dict.fromkeys(profile.texts + profile.taught)]
        rows += [Row(profile.name, "name", number)] if profile.name else []
        rows += [Row(text, "not_for", number) for text in profile.not_for]
    return rows + [Row(text, "background") for text in background()]


@cache
def background() -> tuple[str, ...]:
    """Requests about nothing in particular, in every language."""
    folder = files("agent_reach.routing") / "background"
    contents = ((folder / f"{language}.toml").read_text(encoding="utf-8") for language in LANGUAGES)
    return tuple(text for content in contents for text in tomllib.loads(content)["requests"])


def _as_words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name).lower().strip()


def _distinct(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.strip() for text in texts if text.strip()))
