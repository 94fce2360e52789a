"""The registries that the blend is fitted on: the public sets, seeded samples of them, and model-written skills."""

import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

from agent_reach.contracts.skill import Skill
from benchmarks.routing_sets import WITH_EXAMPLES, cases_of, skills_of

WRITTEN = tomllib.loads(Path(__file__).with_name("skills.toml").read_text(encoding="utf-8"))
LANGUAGES = ("zh", "en")
NO_SKILL = -1
# The skills of these sets are so alike that a request for one left out is hardly out of scope.
CLOSE = ("banking77", "beijing")


@dataclass(frozen=True)
class Registry:
    source: str
    shape: tuple
    """How many skills, and how many examples each."""
    weight: float
    """Of all the registries with this source and shape together."""
    skills: list[Skill]
    cases: list[tuple[str, int]]
    out_of_scope: float = 0.28
    """The share of the weight that goes to requests which no skill fits."""


def registries():
    for kind, names in (("routing", (*WITH_EXAMPLES, "toole")), ("requests", ("beijing", "services"))):
        for name in names:
            skills, cases = skills_of(name, kind), cases_of(name, kind=kind)
            if kind == "routing":
                yield Registry(name, ("all",), 8, skills, numbered(skills, cases), out_of_scope=0.2)
            for (size, draws), examples in product({1: 8, 3: 4, 10: 2, 30: 1}.items(), (0, 2, 10, "mixed")):
                if size <= len(skills) and (skills[0].examples or not examples) and (size, examples) != (1, "mixed"):
                    yield from (sample(name, skills, cases, size, examples, draw) for draw in range(draws))
    for mode, (size, draws), examples in product(
        ("same", "across", "either", "both"), {1: 12, 3: 8, 10: 5}.items(), (0, 2, 4, "mixed")
    ):
        if (size, examples) != (1, "mixed"):
            yield from (written(mode, size, examples, draw) for draw in range(draws))


def numbered(skills, cases):
    numbers = {skill.name: number for number, skill in enumerate(skills)}
    return [(case.text, numbers.get(case.skill, NO_SKILL)) for case in cases]


def sample(name, skills, cases, size, examples, draw):
    """Some of a set's skills. The requests for the others are out of scope."""
    random = Random(f"{name}{size}{examples}{draw}")
    skills = random.sample(skills, size)
    cases = numbered(skills, random.sample(cases, len(cases)))
    inside = [case for case in cases if case[1] != NO_SKILL][: min(20 * size, 150)]
    outside = [case for case in cases if case[1] == NO_SKILL][: max(30, len(inside) // 2)]
    counts = [random.choice((0, 0, 2, 10)) if examples == "mixed" else examples for _ in skills]
    cut = [skill.model_copy(update={"examples": skill.examples[:n]}) for skill, n in zip(skills, counts, strict=True)]
    return Registry(name, (size, examples), 0.3 if name in CLOSE else 1, cut, inside + outside)


def written(mode, size, examples, draw):
    """Skills in the requests' language, in the other one, each in either, or each in both."""
    random = Random(f"{mode}{size}{examples}{draw}")
    group, (asked, other) = random.choice(WRITTEN["skills"])["group"], random.sample(LANGUAGES, 2)
    pool = sorted(random.sample(WRITTEN["skills"], len(WRITTEN["skills"])), key=lambda skill: skill["group"] != group)
    skills, cases = [], []
    for number, skill in enumerate(pool[:size]):
        spoken = {"same": [asked], "across": [other], "either": [random.choice(LANGUAGES)], "both": LANGUAGES}[mode]
        order = random.sample(range(6), 6)
        count = random.choice((0, 0, 2, 4)) if examples == "mixed" else examples
        description = " / ".join(skill["description"][language] for language in spoken)
        texts = [skill[spoken[turn % len(spoken)]][index] for turn, index in enumerate(order[:count])]
        skills.append(Skill(name=skill["name"], description=description, examples=texts))
        cases += [(skill[asked][index], number) for index in order[4 if examples == "mixed" else count :]]
    outside = WRITTEN["unrelated"][asked] + [random.choice(skill[asked]) for skill in pool[size:]]
    return Registry(f"written, {mode}", (size, examples), 2, skills, cases + [(text, NO_SKILL) for text in outside])
