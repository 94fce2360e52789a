"""How often `center.plan` finds the skills and their arguments, and how often it is certain and wrong."""

import asyncio
import json
import re
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from agent_reach import ReachCenter
from benchmarks.figure import share
from benchmarks.registered import center_with
from benchmarks.sets import located, rows, skills_of

TARGETS = {"beijing": (96, 80, 2), "services": (80, 60, 5), "tmdb": (35, None, 15)}
"""The least that is exact, the least that is certain, and the most that is wrong."""
SPARE_STEPS = 1


def measure():
    for name, (exact, certain, wrong) in TARGETS.items():
        judged = asyncio.run(chains(name) if name == "tmdb" else arguments(name))
        yield share(f"{name}: exact, %", [right for _, right in judged], least=exact)
        yield share("  certain, %", [plan.certain for plan, _ in judged], least=certain)
        yield share("  wrong, of the certain, %", [not right for plan, right in judged if plan.certain], most=wrong)


async def arguments(name):
    cases = rows(f"requests/{name}/cases")
    async with center_with(skills_of(name, "requests")) as center:
        plans = [await center.plan(one["text"], one.get("now") and datetime.fromisoformat(one["now"])) for one in cases]
    return [(plan, is_exact(plan, case)) for plan, case in zip(plans, cases, strict=True)]


def is_exact(plan, case):
    """One step, with the right skill and arguments. The order within a list does not count."""

    def given(values):
        kept = {name for name, value in values.items() if value is not None} - {"user_input"}
        return {name: sorted(values[name]) if isinstance(values[name], list) else values[name] for name in kept}

    return [(step.skill, given(step.params)) for step in plan.steps] == [(case["skill"], given(case["args"]))]


async def chains(name):
    document, cases = located(f"plans/{name}/openapi.json"), rows(f"plans/{name}/cases")
    agent = {"agent_id": "api", "description": "A web API", "openapi": document.name, "base_url": "http://api.invalid"}
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(document, scratch)
        for file, content in (("agents/api.json", agent), ("config/settings.json", {})):
            Path(scratch, file).parent.mkdir()
            Path(scratch, file).write_text(json.dumps(content))
        async with ReachCenter.from_project(scratch) as center:
            plans = [await center.plan(case["text"]) for case in cases]
    paths = json.loads(document.read_bytes())["paths"]
    return [(plan, follows(plan, case["path"], paths)) for plan, case in zip(plans, cases, strict=True)]


def follows(plan, operations, paths):
    """Whether the plan holds the operations, each written as `GET /path`, in their order."""
    wanted = [paths.get(path, {}).get(method.lower(), {}) for method, path in map(str.split, operations)]
    ahead = [letters(operation.get("operationId", "")) for operation in wanted]
    for step in plan.steps:
        if ahead and letters(step.skill) == ahead[0]:
            del ahead[0]
    return not ahead and len(plan.steps) <= len(operations) + SPARE_STEPS


def letters(name):
    """A skill's name may differ from its operation's id in case and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()
