from datetime import datetime
from typing import Any

from agent_reach.contracts.model import Model


class Event(Model):
    """One entry of a run's trace. `data` is already masked."""

    run_id: str
    trace_id: str
    seq: int
    time: datetime
    kind: str
    step_id: int | None = None
    data: dict[str, Any] = {}
