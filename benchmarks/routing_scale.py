"""What routing costs with thousands of skills, and the memory that teaching it thousands of cases needs."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from random import Random
from statistics import median
from uuid import uuid4
from zlib import crc32

import numpy as np

from agent_reach.contracts.skill import Skill
from agent_reach.embedding.encoders import Encoders, load_encoders
from benchmarks.figure import Figure
from benchmarks.routing_sets import ABSENT, cases_of, fitted, skills_of

SOURCES = ("banking77", "clinc150")
TAUGHT = 15_000


def measure():
    if ABSENT:
        print(f"routing_scale is skipped: {ABSENT}", file=sys.stderr)
        return
    yield from sizes()
    yield teaching()


@dataclass
class Varied:
    """Encoders for the fit of made-up skills. "TEXT ~MARK" is the cached vector of TEXT, moved as MARK says."""

    encoders: Encoders

    def __getattr__(self, name):
        return getattr(self.encoders, name)

    @property
    def identity(self):
        """Never the same, so that no saved fit is found."""
        return uuid4().hex

    @property
    def english_pair(self):
        return self.encoders.english_pair and Varied(self.encoders.english_pair)

    def encode_cached(self, texts):
        parts = [text.partition(" ~") for text in texts]
        vectors = self.encoders.encode_cached([text for text, _, _ in parts])
        for vector, (_, _, mark) in zip(vectors, parts, strict=True):
            if mark:
                vector += np.random.default_rng(crc32(mark.encode())).normal(0, 0.01, len(vector))
        return vectors


def made_up(count):
    """No public set has 2,000 skills, so each real one stands for several, with a word of its own in every text."""
    real, random = [skill for name in SOURCES for skill in skills_of(name)], Random(0)
    random.shuffle(real)
    for number in range(count):
        skill, mark = real[number % len(real)], "".join(random.choices("abcdefghijklmnop", k=6))
        examples = [f"{example.text} ~{mark}" for example in skill.examples]
        yield Skill(name=f"s{number}", description=f"{skill.description} ~{mark}", examples=examples)


def sizes():
    """A fit is timed with its texts already encoded, and a request with its encoding."""
    encoders, routers, fits = Varied(load_encoders(None)), [], []
    fitted(list(made_up(227)), encoders)
    for count in (200, 2000):
        started = time.process_time()
        routers.append(fitted(list(made_up(count)), encoders))
        fits.append(time.process_time() - started)
    requests = [[], []]
    for case in cases_of("clinc150")[::16]:
        for router, seconds in zip(routers, requests, strict=True):
            started = time.process_time()
            router.route(case.text)
            seconds.append(time.process_time() - started)
    small, large = (median(seconds) * 1000 for seconds in requests)
    yield Figure("request, 2,000 skills / 200", large / small, most=2, detail=f"{large:.1f} ms / {small:.1f} ms")
    yield Figure("fit, 2,000 skills / 200", fits[1] / fits[0], most=15, detail=f"{fits[1]:.1f} s / {fits[0]:.1f} s")


def teaching():
    """The teacher's parent is a bare interpreter, because a child's peak starts from its parent's size."""
    code = "import subprocess, sys; subprocess.run([sys.executable, '-m', 'benchmarks.routing_scale'], check=True)"
    peak, seconds = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
    return Figure(f"peak memory teaching {TAUGHT:,} cases, MB", peak / 1e6, most=2000, detail=f"{seconds:.0f} s")


def teach():
    skills = [skill for name in SOURCES for skill in skills_of(name)]
    cases = cases_of("banking77", "train")
    cases += Random(0).sample(cases_of("clinc150", "train"), TAUGHT - len(cases))
    fitted(skills, Varied(load_encoders(None)), cases)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    print(time.process_time())


if __name__ == "__main__":
    teach()
