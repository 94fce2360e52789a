"""Measures one conversation's context as it goes on."""

import json
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice, pairwise
from time import monotonic
from typing import Any

from agent_reach.context.contexts import REMEMBERED_CHARS
from agent_reach.contracts.case import Finding
from agent_reach.contracts.plan import Plan, new_id
from agent_reach.doctor.rehearsal import Rehearsal

TURNS = 20
BOUND_CHARS = 20_000
"""About what the limits on turns, slots, filters and the summary add up to, as JSON."""

_finding = partial(Finding, check="context")


async def measured(plans: Sequence[Plan], rehearsal: Rehearsal, within_s: float) -> list[Finding]:
    """No turn begins after `within_s`."""
    if not plans:
        message = "It was not measured, since no read answered. Mend the reads, or declare one."
        return [_finding(level="note", skills=[], message=message)]
    center, context_id, gives_up = rehearsal.center, new_id(), monotonic() + within_s
    sizes, remembered = list[int](), list[dict[str, int]]()
    for plan in islice(cycle(plans[:: max(1, len(plans) // TURNS)]), TURNS):
        await center.run(plan, context_id)
        context = await center.context(context_id)
        sizes.append(_size(context.model_dump(mode="json", exclude={"remembered"})))
        remembered.append({agent_id: _size(slots) for agent_id, slots in context.remembered.items()})
        if monotonic() > gives_up:
            break
    return [_of_size(sizes), *(_of_memory(name, [each.get(name, 0) for each in remembered]) for name in remembered[-1])]


def _of_size(sizes: list[int]) -> Finding:
    finding = partial(_finding, skills=[], data={"characters": sizes, "bound": BOUND_CHARS})
    said = ", ".join(
        f"{sizes[turn - 1]:,} after turn {turn}" for turn in sorted({1, (len(sizes) + 1) // 2, len(sizes)})
    )
    said = f"Characters in one conversation's context: {said}. The bound is {BOUND_CHARS:,}."
    if max(sizes) > BOUND_CHARS:
        return finding(level="warning", message=f"{said} Shorten the names of agents and arguments.")
    if len(sizes) < TURNS:
        return finding(level="note", message=f"{said} The reads were too slow for {TURNS} turns; raise --timeout.")
    return finding(level="ok", message=said)


def _of_memory(agent_id: str, sizes: list[int]) -> Finding:
    finding = partial(_finding, skills=[agent_id], data={"characters": sizes, "bound": REMEMBERED_CHARS})
    said = f"it remembers {sizes[-1]:,} characters, of the {REMEMBERED_CHARS:,} that it may."
    changes = [after - before for before, after in pairwise([0, *sizes]) if after != before]
    if len(changes) < 3 or min(changes) < 0 or sizes[-1] == sizes[len(sizes) * 3 // 4 - 1]:
        return finding(level="ok", message=said)
    full = REMEMBERED_CHARS * len(sizes) // sizes[-1]
    message = f"{said} That only grows, and `reach.remember` would fail near turn {full:,}. Keep only the latest."
    return finding(level="warning", message=message)


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))
