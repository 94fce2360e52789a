"""The public sets, read from `REACH_BENCH_DATA`. None of their texts is in this repository."""

import json
import os
from pathlib import Path

from agent_reach.contracts.case import Case
from agent_reach.contracts.skill import Skill

DATA = Path(os.environ.get("REACH_BENCH_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
WITH_EXAMPLES = ("clinc150", "banking77", "smp2017")


class AbsentError(Exception):
    pass


def located(file):
    if not (DATA / file).is_file():
        raise AbsentError(f"{DATA} has no {file}; set REACH_BENCH_DATA to a folder laid out as docs/benchmarks.md says")
    return DATA / file


def rows(file):
    return [json.loads(line) for line in located(f"{file}.jsonl").read_bytes().splitlines()]


def skills_of(name, kind="routing"):
    return [Skill(**skill) for skill in json.loads(located(f"{kind}/{name}/skills.json").read_bytes())]


def cases_of(name, file="cases"):
    return [Case(text=row["text"], skill=row["skill"]) for row in rows(f"routing/{name}/{file}")]
