"""A LangChain runnable or a LangGraph graph. Only its methods are used, so neither package is needed here."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from pydantic import BaseModel

from agent_reach.adapters import questions
from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.skill import Skill
from agent_reach.contracts.values import digest
from agent_reach.errors import ConfigError
from agent_reach.policy.faults import of_exception
from agent_reach.threads import detached

TIMEOUT_MS = 120_000
_INTERRUPTS = "__interrupt__"


def from_runnable(
    runnable: Any,
    name: str,
    description: str,
    *,
    agent_id: str | None = None,
    timeout_ms: int = TIMEOUT_MS,
    to_input: Callable[[dict[str, Any]], Any] | None = None,
    to_output: Callable[[Any], Any] | None = None,
    to_resume: Callable[[str], Any] | None = None,
    **skill: Any,
) -> AgentNode:
    """An agent with one skill. Other keywords are that `Skill`'s, such as `examples` and `effect`."""
    if not is_runnable(runnable):
        raise ConfigError(f"{name}: {type(runnable).__name__} is not a runnable; a graph needs `.compile()` first")
    return AgentNode(
        agent_id=agent_id or name,
        description=description,
        skills=[Skill(name=name, description=description, **{"cache_s": 0, **skill})],
        handler=RunnableAgent(runnable, to_input, to_output, to_resume).handle,
        timeout_ms=timeout_ms,
        history="all",
    )


def is_runnable(value: Any) -> bool:
    return not isinstance(value, type) and callable(getattr(value, "ainvoke", None))


@dataclass(frozen=True)
class RunnableAgent:
    runnable: Any
    to_input: Callable[[dict[str, Any]], Any] | None = None
    to_output: Callable[[Any], Any] | None = None
    to_resume: Callable[[str], Any] | None = None

    async def handle(self, context: dict[str, Any], payload: dict[str, Any]) -> Any:
        user = context["user"]
        # Two users may give the same context id, and two graphs may share a checkpointer.
        thread_id = digest(context["skill"], user and user.id, context["context_id"])[:32]
        about = {key: context.get(key) for key in ("context_id", "trace_id", "idempotency_key", "traceparent")}
        config = {"configurable": {"thread_id": thread_id, "user_id": user and user.id, **about}}
        saved, is_async = await self._checkpoint(config)
        if interrupt_id := await questions.open_handle(context):
            if saved is None:
                return Reply.decline("the graph has lost the thread in which it asked; make the request again")
            given = _resumption(interrupt_id, (self.to_resume or str)(payload["user_input"]))
        else:
            given = (self.to_input or self._input)(payload)
        try:
            invoke = partial(self.runnable.invoke, given, config)
            output = await (self.runnable.ainvoke(given, config) if is_async else detached(invoke))
        except Exception as error:  # whatever the error says of its own call, earlier nodes may have had effects
            return of_exception(error).model_copy(update={"status": "unknown_outcome"})
        if not (interrupts := output.get(_INTERRUPTS) if isinstance(output, Mapping) else None):
            return (self.to_output or _output)(output)
        if not self._checkpointer:
            return Reply.unknown("the graph asked a question, and cannot go on: compile it with a checkpointer")
        return await questions.ask(context, _question(interrupts[0].value), interrupts[0].id)

    @property
    def _checkpointer(self) -> Any:
        saver = getattr(self.runnable, "checkpointer", None)
        return saver if hasattr(saver, "get_tuple") else None

    async def _checkpoint(self, config: dict[str, Any]) -> tuple[Any, bool]:
        """The thread's latest, and whether the checkpointer works on an event loop, as `SqliteSaver` does not."""
        if not (saver := self._checkpointer):
            return None, True
        try:
            return await saver.aget_tuple(config), True
        except NotImplementedError:
            return await detached(partial(saver.get_tuple, config)), False

    @cached_property
    def _fields(self) -> tuple[list[str], list[str]]:
        """Those of its input, and the required ones."""
        with suppress(Exception):  # not every state can be described in JSON Schema
            schema = self.runnable.get_input_jsonschema()
            return [name for name in schema.get("properties", ()) if name != "root"], schema.get("required", [])
        return [name for name in getattr(self.runnable, "channels", ()) if name == "messages"], []

    def _input(self, payload: dict[str, Any]) -> Any:
        text, (fields, required) = payload["user_input"], self._fields
        arguments = {name: value for name, value in payload.items() if name != "user_input"}
        if "messages" in fields:
            others = {name: arguments.pop(name) for name in fields if name in arguments}
            content = f"{text}\n\n{json.dumps(arguments, ensure_ascii=False)}" if arguments else text
            return others | {"messages": [{"role": "user", "content": content}]}
        if "user_input" in fields:
            return payload
        if arguments or not fields:
            return arguments or text
        meant = fields if len(fields) == 1 else [name for name in fields if name in ("input", "question", "query")]
        if len(meant := meant or required) != 1:
            raise ValueError(f"which of {', '.join(fields)} takes the request? Give an `input_schema` or `to_input`")
        return {meant[0]: text}


def _resumption(interrupt_id: str, value: Any) -> Any:
    from langgraph.types import Command

    return Command(resume={interrupt_id: value})


def _question(value: Any) -> str:
    if isinstance(value, Mapping) and len(value) == 1:
        [value] = value.values()
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _output(value: Any) -> dict[str, Any]:
    if hasattr(value, "content") and hasattr(value, "type"):
        return {"answer": _text(value)}
    if isinstance(value, BaseModel):
        value = dict(value)
    if not isinstance(value, Mapping):
        return {"answer": value} if isinstance(value, str) else {"result": value}
    if value.get("messages"):  # the rest of its state is its own business
        structured = value.get("structured_response")
        return {"answer": _text(value["messages"][-1])} | (_output(structured) if structured else {})
    return {"answer": value["output"], **value} if isinstance(value.get("output"), str) else dict(value)


def _text(message: Any) -> str:
    if isinstance(message, tuple):
        message = message[-1]
    content = message.get("content", "") if isinstance(message, Mapping) else getattr(message, "content", message)
    if not isinstance(content, list):
        return str(content)
    return "".join(block if isinstance(block, str) else block.get("text", "") for block in content)
