"""One coroutine that starts each step as soon as the steps it refers to have ended.

It reads no clock, registry or random number, so it runs the same in memory and on any journal.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from graphlib import TopologicalSorter

from agent_reach.contracts.plan import Step
from agent_reach.contracts.references import awaited
from agent_reach.contracts.result import Outcome
from agent_reach.execution.journal import Journal

Perform = Callable[[Step, Mapping[int, Outcome]], Awaitable[Outcome]]
"""Runs a step, given the outcomes of the steps it refers to. Its faults are outcomes, not exceptions."""


async def schedule(
    steps: Sequence[Step],
    ended: Mapping[int, Outcome],
    journal: Journal,
    perform: Perform,
    before_giving_up: Callable[[], Awaitable[None]] | None = None,
) -> dict[int, Outcome]:
    """Run those of `steps` that have not `ended` yet, and give all the outcomes."""
    outcomes = dict(ended)
    waiting = {step.step_id: (step, awaited(step)) for step in steps if step.step_id not in ended}
    order = TopologicalSorter({step_id: needs - ended.keys() for step_id, (_, needs) in waiting.items()})
    order.prepare()
    try:
        while order.is_active():
            for step_id in sorted(order.get_ready()):
                step, needs = waiting[step_id]
                await journal.start(step_id, partial(perform, step, {need: outcomes[need] for need in needs}))
            outcome = await journal.next_ended()
            outcomes[outcome.step_id] = outcome
            order.done(outcome.step_id)
    except Exception:
        if before_giving_up:
            await before_giving_up()
        raise
    finally:
        journal.abandon()
    return outcomes
