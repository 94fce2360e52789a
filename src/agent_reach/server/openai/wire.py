"""The bodies of OpenAI's protocol."""

import json
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from agent_reach.contracts.plan import new_id
from agent_reach.contracts.result import Result

MODEL = "agent-reach"


class ContentPart(BaseModel):
    type: str
    text: str = ""


class ChatMessage(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""

    @property
    def has_attachment(self) -> bool:
        return isinstance(self.content, list) and any(part.type != "text" for part in self.content)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Its other fields tune a model, and are ignored. So is `model`, which many clients cannot change."""

    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    user: str | None = None
    n: Literal[1] | None = None

    @property
    def dialogue(self) -> list[ChatMessage]:
        return [message for message in self.messages if message.role not in ("system", "developer")]


@dataclass(frozen=True)
class Answer:
    text: str
    result: Result | None = None
    """A front end's chore makes no run."""


@dataclass(frozen=True)
class Completion:
    id: str = field(default_factory=lambda: f"chatcmpl-{new_id()}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, answer: Answer, usage: dict[str, int]) -> dict[str, Any]:
        message = {"role": "assistant", "content": answer.text, "refusal": None}
        choice = {"index": 0, "message": message, "finish_reason": "stop", "logprobs": None}
        return self._head("chat.completion") | {"choices": [choice], "usage": usage} | _about(answer)

    def delta(self, **delta: str) -> str:
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None}])

    def stop(self, answer: Answer) -> str:
        return self._chunk(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}], **_about(answer))

    def usage(self, usage: dict[str, int]) -> str:
        return self._chunk(choices=[], usage=usage)

    def _chunk(self, **fields: Any) -> str:
        return json.dumps(self._head("chat.completion.chunk") | fields)  # in ASCII: some clients end a line at U+2028

    def _head(self, kind: str) -> dict[str, Any]:
        return {"id": self.id, "object": kind, "created": self.created, "model": MODEL}


def _about(answer: Answer) -> dict[str, Any]:
    if not (result := answer.result):
        return {}
    about = result.model_dump(mode="json", include={"run_id", "trace_id", "context_id", "status"})
    return {"reach": about | {"files": [file.model_dump() for file in result.files]}}
