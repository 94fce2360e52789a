"""What is worked out from a skill is kept while the skill lives, so that a changed registry repeats none of it."""

import weakref
from collections.abc import Callable
from typing import TypeVar

from agent_reach.contracts.skill import Skill

T = TypeVar("T")


def per_skill(make: Callable[[Skill], T]) -> Callable[[Skill], T]:
    """By identity, since a skill cannot be hashed. What `make` gives must hold no reference to the skill."""
    kept: dict[int, T] = {}

    def of(skill: Skill) -> T:
        if (made := kept.get(id(skill))) is None:
            made = kept[id(skill)] = make(skill)
            weakref.finalize(skill, kept.pop, id(skill), None)
        return made

    return of
