"""The handler that stands for a remote A2A agent."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2
from a2a import types
from a2a.client import Client
from a2a.types import TaskState
from a2a.utils import errors
from a2a.utils.constants import INTERRUPTED_TASK_STATES, TERMINAL_TASK_STATES
from google.protobuf.json_format import MessageToDict, ParseDict

from agent_reach.adapters import questions
from agent_reach.adapters.a2a_link import Link
from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.tool import ToolError
from agent_reach.policy.faults import of_exception, of_status

_CONTEXT = "a2a_context"
_SETTLED = TERMINAL_TASK_STATES | INTERRUPTED_TASK_STATES
_PAUSES_S = (0.05, 2)
_MOST_MISSED_LOOKS = 5
_FAREWELL_S = 2
_NOT_TAKEN = (
    errors.InvalidParamsError,
    errors.InvalidRequestError,
    errors.MethodNotFoundError,
    errors.JSONParseError,
    errors.TaskNotFoundError,
    errors.UnsupportedOperationError,
    errors.ContentTypeNotSupportedError,
    errors.VersionNotSupportedError,
    errors.ExtensionSupportRequiredError,
)


@dataclass(frozen=True, eq=False)
class RemoteAgent:
    link: Link
    card: types.AgentCard

    async def handle(self, context: dict[str, Any], payload: dict[str, Any]) -> Reply:
        message = _message(context, payload, await questions.open_handle(context))
        headers = {"traceparent": parent} if (parent := context.get("traceparent")) else {}
        async with self.link.client(self.card, headers) as client:
            try:
                sent = await _sent(client, message)
            except (errors.A2AError, ToolError) as error:
                return _fault(error)
            except Exception as error:  # its reply could not be read
                return Reply.unknown(of_exception(error).message)
            try:
                sent = await _settled(client, sent) if isinstance(sent, types.Task) else sent
            except Exception as error:  # the task is under way, so nothing may be sent again
                return Reply.unknown(f"task {sent.id if isinstance(sent, types.Task) else ''}: {_fault(error).message}")
        if sent.context_id and sent.context_id != message.context_id:
            await context["reach"].remember({_CONTEXT: sent.context_id})
        return await _reply(context, sent)


def _message(context: dict[str, Any], payload: dict[str, Any], task_id: str | None) -> types.Message:
    """Its id is the same in every attempt, so that the agent can tell a repeat."""
    message = types.Message(
        message_id=context["idempotency_key"],
        role=types.Role.ROLE_USER,
        context_id=context["slots"].get(_CONTEXT),
        task_id=task_id,
        parts=[types.Part(text=payload["user_input"])],
        metadata={"skill": context["skill"]},
    )
    if arguments := {name: value for name, value in payload.items() if name != "user_input"}:
        ParseDict(arguments, message.parts.add(media_type="application/json").data)
    return message


async def _sent(client: Client, message: types.Message) -> types.Task | types.Message:
    if message.task_id:  # a person on that side may have dealt with it
        task = await client.get_task(types.GetTaskRequest(id=message.task_id, history_length=0))
        if task.status.state not in INTERRUPTED_TASK_STATES:
            return task
    [response] = [one async for one in client.send_message(types.SendMessageRequest(message=message))]
    return response.task if response.HasField("task") else response.message


async def _settled(client: Client, task: types.Task) -> types.Task:
    pause_s, missed = _PAUSES_S[0], 0
    try:
        while task.status.state not in _SETTLED:
            await asyncio.sleep(pause_s := min(pause_s * 1.5, _PAUSES_S[1]))
            try:
                task, missed = await client.get_task(types.GetTaskRequest(id=task.id)), 0
            except errors.A2AError:
                if (missed := missed + 1) > _MOST_MISSED_LOOKS:
                    raise
    except asyncio.CancelledError:
        with suppress(Exception):
            await asyncio.wait_for(client.cancel_task(types.CancelTaskRequest(id=task.id)), _FAREWELL_S)
        raise
    return task


def _fault(error: Exception) -> Reply:
    cause = error.__cause__
    if isinstance(error, ToolError):
        return error.reply
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
        return Reply(status="failed", message=f"cannot connect: {str(cause) or 'no answer in time'}", fault="unsent")
    if isinstance(error, _NOT_TAKEN):
        return Reply.refused(of_exception(error).message)
    if isinstance(cause, httpx2.HTTPStatusError):  # the error's own text has the URL, which may hold a key
        status = cause.response.status_code
        return of_status(status, f"the agent answered HTTP {status}", cause.response.headers.get("retry-after"))
    return of_exception(error).model_copy(update={"status": "unknown_outcome"})


async def _reply(context: dict[str, Any], sent: types.Task | types.Message) -> Reply:
    if isinstance(sent, types.Message):
        return Reply.ok(await _output(context, sent.parts))
    state, said = sent.status.state, _text(sent.status.message.parts)
    if state == TaskState.TASK_STATE_INPUT_REQUIRED:
        return await questions.ask(context, said or "…?", sent.id)
    if state == TaskState.TASK_STATE_REJECTED:
        return Reply.decline(said or "the agent rejected the task")
    if state != TaskState.TASK_STATE_COMPLETED:  # it had begun, and may have done a part
        name = TaskState.Name(state).removeprefix("TASK_STATE_").lower().replace("_", "-")
        return Reply.unknown(f"the remote task is {name}: {said}".removesuffix(": "))
    parts = [part for artifact in sent.artifacts for part in artifact.parts]
    last_said = next((one.parts for one in reversed(sent.history) if one.role == types.Role.ROLE_AGENT), ())
    output = await _output(context, parts or sent.status.message.parts or last_said)
    texts = [text for artifact in sent.artifacts if (text := _text(artifact.parts))]
    return Reply.ok(output | {"answer": "\n\n".join(texts)} if texts else output)


async def _output(context: dict[str, Any], parts: Sequence[types.Part]) -> dict[str, Any]:
    """A file that is given by its URL is not fetched."""
    output: dict[str, Any] = {}
    for part in parts:
        if part.HasField("data"):
            data = _whole_numbers(MessageToDict(part.data))
            output |= data if isinstance(data, dict) else {"data": data}
        elif part.HasField("raw"):
            await context["reach"].attach(
                part.filename or "file", part.raw, part.media_type or "application/octet-stream"
            )
    output.pop("context_id", None)  # the remote's own, which would be taken for a reply to another conversation
    return output | {"answer": text} if (text := _text(parts)) else output


def _text(parts: Sequence[types.Part]) -> str:
    """An artifact that was streamed has a part for each piece."""
    return "".join(f"\n{part.url}\n" if part.url else part.text for part in parts).strip()


def _whole_numbers(value: Any) -> Any:
    """The protocol has only doubles."""
    if isinstance(value, dict):
        return {name: _whole_numbers(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
