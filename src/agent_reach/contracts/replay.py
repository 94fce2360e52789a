"""A recorded run, gone through again with no outside call."""

from agent_reach.contracts.model import Model
from agent_reach.contracts.plan import Plan
from agent_reach.contracts.result import Outcome


class Replay(Model):
    """It is masked, as a trace is."""

    run_id: str
    request: str
    plan: Plan | None
    """Today's."""
    outcomes: list[Outcome]
    """Of today's steps, each from the recorded step with its skill and arguments. One with no record is `skipped`."""
    recorded_answer: str
    answer: str | None
    """What today's templates make of those outcomes, if every step has one."""
    differences: list[str]
