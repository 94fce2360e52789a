from datetime import datetime

from agent_reach.contracts.case import Case
from agent_reach.contracts.explanation import Route
from agent_reach.contracts.model import Language, Model
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.user import User


class Run(Model):
    """All that is kept of a run apart from its trace. It holds real values."""

    request: str
    language: Language
    user: User | None = None
    created_at: datetime
    result: Result
    unsettled: Route | None = None
    """The clause that was ambiguous, with the candidates put to the person."""
    choices: list[Case] = []
    """What the person has chosen for such clauses."""


class RunSummary(Model):
    """A line in the list of runs. `request` is masked."""

    run_id: str
    created_at: datetime
    status: Status
    request: str
