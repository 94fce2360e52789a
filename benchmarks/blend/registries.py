"""The registries that the blend is fitted on: seeded samples of the public training splits, and model-written skills.

No request that a benchmark scores is among them.
"""

import tomllib
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

from agent_reach.contracts.skill import Skill
from agent_reach.language.text import fold
from benchmarks.sets import WITH_EXAMPLES, cases_of, skills_of

WRITTEN = tomllib.loads(Path(__file__).with_name("skills.toml").read_text(encoding="utf-8"))
LANGUAGES = ("zh", "en")
NO_SKILL = -1
CLOSE = "banking77"
"""Its skills are so alike that a request for one left out is hardly out of scope."""
PER_SKILL = 20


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
    for name in WITH_EXAMPLES:
        skills = skills_of(name)
        cases = requests_of(name, skills)
        yield from (large(name, skills, cases, examples, weight) for examples, weight in {10: 8, 0: 3}.items())
        for (size, draws), examples in product({1: 8, 3: 4, 10: 2, 30: 1}.items(), (0, 2, 10, "mixed")):
            if (size, examples) != (1, "mixed"):
                yield from (sample(name, skills, cases, size, examples, draw) for draw in range(draws))
    for mode, (size, draws), examples in product(
        ("same", "across", "either", "both"), {1: 12, 3: 8, 10: 5}.items(), (0, 2, 4, "mixed")
    ):
        if (size, examples) != (1, "mixed"):
            yield from (written(mode, size, examples, draw) for draw in range(draws))


def requests_of(name, skills):
    """A sample of the training split, without the texts that the skills' examples or the test split repeat."""
    barred = {fold(one.text) for one in (*cases_of(name), *(one for skill in skills for one in skill.examples))}
    cases, seen, kept = [case for case in cases_of(name, "train") if fold(case.text) not in barred], Counter(), []
    for case in Random(name).sample(cases, len(cases)):
        seen[case.skill] += 1
        if seen[case.skill] <= PER_SKILL or case.skill is None:
            kept.append(case)
    return kept


def numbered(skills, cases):
    numbers = {skill.name: number for number, skill in enumerate(skills)}
    return [(case.text, numbers.get(case.skill, NO_SKILL)) for case in cases]


def with_examples(skill, count):
    return skill.model_copy(update={"examples": skill.examples[:count]})


def large(name, skills, cases, examples, weight):
    """All of a set's skills; or nine in ten, where only the requests for the rest can be out of scope."""
    if name != CLOSE and all(case.skill for case in cases):
        skills = Random(f"{name}{examples}").sample(skills, len(skills) * 9 // 10)
    cut = [with_examples(skill, examples) for skill in skills]
    return Registry(name, ("all", examples), weight, cut, numbered(skills, cases), out_of_scope=0.2)


def sample(name, skills, cases, size, examples, draw):
    """Some of a set's skills. The requests for the others are out of scope."""
    random = Random(f"{name}{size}{examples}{draw}")
    skills = random.sample(skills, size)
    cases = numbered(skills, random.sample(cases, len(cases)))
    inside = [case for case in cases if case[1] != NO_SKILL][: min(20 * size, 150)]
    outside = [case for case in cases if case[1] == NO_SKILL][: max(30, len(inside) // 2)]
    counts = [random.choice((0, 0, 2, 10)) if examples == "mixed" else examples for _ in skills]
    cut = list(map(with_examples, skills, counts))
    return Registry(name, (size, examples), 0.3 if name == CLOSE else 1, cut, inside + outside)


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
