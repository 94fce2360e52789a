"""What is kept of a conversation. Every part has a bound, so its size does not grow with its length."""

from datetime import datetime
from typing import Any

from agent_reach.contracts.model import Model
from agent_reach.contracts.result import Status


class Slot(Model):
    """A value that a step was given, or an id that it gave."""

    value: Any
    turn: int
    agents: list[str]
    """Those that have seen it, and so may see it again."""
    kind: str | None = None
    """What stands for it in the summary, if a schema marked it as sensitive."""


class Filter(Model):
    """A condition that holds until it is withdrawn, such as "only paid ones"."""

    name: str
    value: Any
    agent_id: str
    skill: str


class Turn(Model):
    """Its texts are masked and cut."""

    number: int
    run_id: str
    request: str
    answer: str
    status: Status
    agents: list[str]
    clauses: dict[str, str] = {}
    """Where several agents took part, the words that were addressed to each."""


class Item(Model):
    """A line of the summary."""

    run_id: str
    text: str
    agents: list[str]


class Context(Model):
    context_id: str
    user_id: str | None = None
    version: int = 0
    began_at: datetime
    updated_at: datetime
    slots: dict[str, Slot] = {}
    filters: list[Filter] = []
    remembered: dict[str, dict[str, Any]] = {}
    """What each agent has stored through `reach.remember`."""
    turns: list[Turn] = []
    """The last two."""
    topic: Item | None = None
    """The latest request that was understood. A follow-up refers to its run."""
    finished: list[Item] = []
    open_items: list[Item] = []
    open_question: Item | None = None

    @property
    def marked(self) -> dict[str, str]:
        """The text and kind of each slot that a schema marked as sensitive."""
        return {str(slot.value): slot.kind for slot in self.slots.values() if slot.kind}

    @property
    def turn(self) -> int:
        return self.turns[-1].number if self.turns else 0
