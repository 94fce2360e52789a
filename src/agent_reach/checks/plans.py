"""A check as a plan: the record's parts in turn, then its requirements side by side, then the sum."""

from typing import Any

from agent_reach.compliance.contract import PART
from agent_reach.compliance.reviewer import AGENT_ID
from agent_reach.contracts.compliance import Check
from agent_reach.errors import ComplianceError
from agent_reach.language.words import words


def step(step_id: int, skill: str, **params: Any) -> dict[str, Any]:
    """A file's name is text, whatever braces it has."""
    origins = {name: {"kind": "request"} for name, value in params.items() if isinstance(value, str)}
    return {"step_id": step_id, "skill": skill, "agent_id": AGENT_ID, "params": params, "origins": origins}


def plan_of(check: Check, most_steps: int) -> dict[str, Any]:
    """Where there are more requirements than steps to spare, a step takes several."""
    steps: list[dict[str, Any]] = []

    def add(skill: str, after: list[str], **params: Any) -> str:
        """Gives a reference, which lets a later step run only once this one has succeeded."""
        steps.append(step(len(steps) + 1, skill, check_id=check.check_id, after=after, **params))
        return f"{{{{step_{len(steps)}.last}}}}"

    read: list[str] = []
    for first, last in _ranges(check.pages.total, PART):
        read = [add("read_record", read, first=first, last=last)]
    requirements, spare = check.regulation.requirements, min(most_steps - len(steps) - 1, 40)
    if spare < 1:
        raise ComplianceError(f"{check.record_name}: it needs a longer plan than limits.max_plan_steps allows")
    judged = []
    for first, last in _ranges(len(requirements), -(-len(requirements) // spare)):
        clauses = " – ".join(dict.fromkeys(requirements[n - 1].clause_id for n in (first, last)))
        judged.append(add("check_clauses", read, first=first, last=last, clauses=clauses))
    add("conclude_check", judged)
    goal = words(check.regulation.language, "checks")["goal"]
    return {"goal": goal.format(record=check.record_name, regulation=check.regulation.name), "steps": steps}


def _ranges(count: int, size: int) -> list[tuple[int, int]]:
    return [(first, min(first + size - 1, count)) for first in range(1, count + 1, size)]
