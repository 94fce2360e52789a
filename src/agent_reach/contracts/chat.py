"""What goes to a chat model and what comes back, in no provider's spelling."""

from collections.abc import Callable
from typing import Any, Literal, Protocol, runtime_checkable

from agent_reach.contracts.model import Model
from agent_reach.contracts.schema import Schema

OnText = Callable[[str], None]
"""Takes each piece of an answer as it arrives."""


class ToolCall(Model):
    id: str
    name: str
    arguments: Any = {}
    """An object if the model gave a whole one. Anything else, such as text that was cut off, is left as it came."""


class Message(Model):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    calls: list[ToolCall] = []
    call_id: str | None = None
    """The call that a `tool` message answers."""
    reasoning: str = ""
    """What the model thought first. Some providers want it back on later turns."""
    provider: dict[str, Any] = {}
    """Whatever else the provider wants back, as JSON."""


class ToolSpec(Model):
    name: str
    description: str
    parameters: Schema


class Prompt(Model):
    purpose: str
    """Who is asking, such as `planner`. It names the call in the trace."""
    messages: list[Message]
    tools: list[ToolSpec] = []
    reply_schema: Schema | None = None
    """The reply must be one JSON object that fits this."""
    max_tokens: int | None = None
    """For a reply that is known to be short. The settings' limit holds otherwise."""


class Completion(Model):
    message: Message
    input_tokens: int = 0
    output_tokens: int = 0
    cut: bool = False
    """It stopped at the limit on its length."""
    data: dict[str, Any] = {}
    """The checked object, where the prompt had a `reply_schema`."""

    @property
    def text(self) -> str:
        return self.message.content


@runtime_checkable
class ChatModel(Protocol):
    name: str

    async def complete(self, prompt: Prompt, on_text: OnText | None = None) -> Completion:
        """One attempt, with no time-out of its own. Raises `ModelError`."""

    async def close(self) -> None: ...


class Counsel(Protocol):
    """The model as one run may use it: masked, traced, and within the run's budget."""

    @property
    def available(self) -> bool:
        """Whether a model is configured. It may still be down."""

    def instructions(self, name: str, /, **values: Any) -> str:
        """A prompt file, the project's own if it has one. `today` and `language` are always given."""

    async def complete(self, prompt: Prompt, *, strong: bool = False, speaks: bool = False) -> Completion:
        """Raises `ModelError`. With `speaks`, the text is an answer, and is streamed to whoever is listening."""

    async def ask(
        self,
        name: str,
        text: str,
        /,
        *,
        schema: Schema | None = None,
        strong: bool = False,
        speaks: bool = False,
        max_tokens: int | None = None,
        **values: Any,
    ) -> Completion:
        """`complete`, with the prompt file `name` as the instructions and `text` as the one user message."""
