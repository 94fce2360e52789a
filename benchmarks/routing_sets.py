"""The public routing sets, read by path. None of their texts is in this repository."""

import json
import os
from pathlib import Path

from agent_reach.contracts.agent import Offer
from agent_reach.contracts.case import Case
from agent_reach.contracts.settings import RoutingSettings
from agent_reach.contracts.skill import Skill
from agent_reach.routing.router import Router

DATA = Path(os.environ.get("REACH_BENCH_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
WITH_EXAMPLES = ("clinc150", "banking77", "smp2017")
ABSENT = None if (DATA / "routing").is_dir() else f"{DATA} has no routing sets; set REACH_BENCH_DATA"


def skills_of(name):
    return [Skill(**skill) for skill in json.loads((DATA / "routing" / name / "skills.json").read_bytes())]


def cases_of(name, file="cases"):
    rows = map(json.loads, (DATA / "routing" / name / f"{file}.jsonl").read_bytes().splitlines())
    return [Case(text=row["text"], skill=row["skill"]) for row in rows]


def fitted(skills, encoders, taught=()):
    return Router.fit([Offer("bench", skill, "bench") for skill in skills], encoders, RoutingSettings(), taught)


class Remembering:
    """Encoders that answer from memory for the given texts, so that only the work outside them is timed."""

    def __init__(self, encoders, texts):
        self._encoders = encoders
        self.encode = dict(zip(texts, encoders.encode_cached(texts), strict=True)).__getitem__
        self.english_pair = encoders.english_pair and Remembering(encoders.english_pair, texts)

    def __getattr__(self, name):
        return getattr(self._encoders, name)
