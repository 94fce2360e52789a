from datetime import datetime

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


class RunSummary(Model):
    """A line in the list of runs. `request` is masked."""

    run_id: str
    created_at: datetime
    status: Status
    request: str
