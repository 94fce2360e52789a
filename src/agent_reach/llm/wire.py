"""What the two chat protocols have in common: a reply that is put together from events."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from agent_reach.contracts.chat import Prompt
from agent_reach.llm.exchange import Json
from agent_reach.llm.forms import Forms


@dataclass
class DraftCall:
    index: int | None = None
    id: str = ""
    name: str = ""
    arguments: Any = ""
    extra: Any = None
    """What the provider wants back with this call."""


@dataclass
class Draft:
    text: str = ""
    reasoning: str = ""
    calls: list[DraftCall] = field(default_factory=list)
    provider: Json = field(default_factory=dict)
    input_tokens: int = 0
    output_tokens: int = 0
    begun: bool = False
    """Something came that is of this protocol."""
    ended: bool = False
    cut: bool = False
    declined: bool = False


class Wire(Protocol):
    """A module that speaks one protocol."""

    HOME: str
    KEY_VARIABLE: str

    def path(self, base_url: str) -> str: ...

    def headers(self, key: str) -> dict[str, str]: ...

    def body(self, prompt: Prompt, forms: Forms, max_tokens: int) -> Json: ...

    def read(self, draft: Draft, event: Json) -> None:
        """Add a chunk of a stream, or a whole reply."""
