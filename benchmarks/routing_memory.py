"""The memory that the router needs to learn thousands of cases."""

import resource
import time
from random import Random

from agent_reach.embedding.encoders import load_encoders
from benchmarks.figure import Figure
from benchmarks.registered import fitted
from benchmarks.sets import cases_of, skills_of
from benchmarks.usage import peak_bytes
from benchmarks.varied import Varied

TAUGHT = 15_000


def measure():
    skills, cases = [*skills_of("banking77"), *skills_of("clinc150")], cases_of("banking77", "train")
    cases += Random(0).sample(cases_of("clinc150", "train"), TAUGHT - len(cases))
    fitted(skills, Varied(load_encoders(None)), cases)
    peak = peak_bytes(resource.getrusage(resource.RUSAGE_SELF))
    detail = f"{time.process_time():.0f} s of CPU, with the encoding of any text that was not cached"
    yield Figure(f"peak memory, {TAUGHT:,} cases for {len(skills)} skills, MB", peak / 1e6, most=2000, detail=detail)
