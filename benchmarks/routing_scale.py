"""What a request and a fit cost with thousands of skills."""

import time
from random import Random

from agent_reach.contracts.skill import Skill
from agent_reach.embedding.encoders import load_encoders
from benchmarks.figure import Figure, ratio
from benchmarks.registered import fitted
from benchmarks.sets import cases_of, skills_of
from benchmarks.varied import Varied

SOURCES = ("banking77", "clinc150")


def made_up(real, count):
    """No public set has 2,000 skills, so each real one stands for several, with a word of its own in every text."""
    real, random = list(real), Random(0)
    random.shuffle(real)
    for number in range(count):
        skill, mark = real[number % len(real)], "".join(random.choices("abcdefghijklmnop", k=6))
        examples = [f"{example.text} ~{mark}" for example in skill.examples]
        yield Skill(name=f"s{number}", description=f"{skill.description} ~{mark}", examples=examples)


def measure():
    """A fit is timed with its texts already encoded, and a request with its encoding."""
    real = [skill for name in SOURCES for skill in skills_of(name)]
    encoders, routers, fits = Varied(load_encoders(None)), [], []
    texts = [text for skill in real for text in (skill.description, *(example.text for example in skill.examples))]
    for one in filter(None, (encoders, encoders.english_pair)):
        one.encode_cached(texts)
    fitted(list(made_up(real, 5)), encoders)  # for the texts that every fit adds
    for count in (200, 2000):
        started = time.process_time()
        routers.append(fitted(list(made_up(real, count)), encoders))
        fits.append(time.process_time() - started)
    requests = [[], []]
    for case in cases_of("clinc150")[::16]:
        for router, seconds in zip(routers, requests, strict=True):
            started = time.process_time()
            router.route(case.text)
            seconds.append(time.process_time() - started)
    yield ratio("request, 2,000 skills / 200", requests[1], requests[0], most=2)
    yield Figure("fit, 2,000 skills / 200", fits[1] / fits[0], most=15, detail=f"{fits[1]:.1f} s / {fits[0]:.1f} s")
