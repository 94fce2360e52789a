"""Seeded branching plans, in which every value names the run and the step that it belongs to."""

from hashlib import sha256
from random import Random

SKILLS = ("look", "put", "post")
"""A read, an idempotent write, and a write that is not."""


def plan_of(seed, run):
    random, steps = Random(f"{seed}/{run}"), []
    for step in range(1, random.randint(5, 9) + 1):
        parents = random.sample(range(1, step), min(step - 1, random.choice((0, 1, 1, 2))))
        params = {"run": run, "step": step, "inputs": [f"{{{{step_{parent}.value}}}}" for parent in parents]}
        steps.append({"step_id": step, "skill": random.choices(SKILLS, (3, 3, 1))[0], "params": params})
    return {"steps": steps}


def value_of(run, step, inputs):
    return f"{run}.{step}:{sha256(repr(inputs).encode()).hexdigest()[:8]}"


def expected(plan):
    """Each step's inputs and value, worked out with no runtime."""
    found = {}
    for step in plan["steps"]:
        inputs = [
            found[int(text.strip("{}").removeprefix("step_").split(".")[0])][1] for text in step["params"]["inputs"]
        ]
        found[step["step_id"]] = inputs, value_of(step["params"]["run"], step["step_id"], inputs)
    return found
