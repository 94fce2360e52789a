"""Tasks and messages, in the SDK's types."""

from typing import Any

from a2a import types
from a2a.types import TaskState
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from google.protobuf.json_format import MessageToDict, ParseDict

from agent_reach.contracts.result import Status
from agent_reach.server.a2a.tasks import Standing
from agent_reach.server.conversation import Command, command_in, may_approve, page_of, phrase, whereabouts
from agent_reach.server.operations import Operations

_STATES = {
    Status.RUNNING: TaskState.TASK_STATE_WORKING,
    Status.STALLED: TaskState.TASK_STATE_WORKING,
    Status.DONE: TaskState.TASK_STATE_COMPLETED,
    Status.NEEDS_INPUT: TaskState.TASK_STATE_INPUT_REQUIRED,
    Status.CANCELLED: TaskState.TASK_STATE_CANCELED,
    Status.EXPIRED: TaskState.TASK_STATE_CANCELED,
    Status.NO_ROUTE: TaskState.TASK_STATE_REJECTED,
    Status.REJECTED: TaskState.TASK_STATE_REJECTED,
    Status.DECLINED: TaskState.TASK_STATE_REJECTED,
}


def state_of(task: Standing) -> TaskState:
    if task.moved_on:
        return TaskState.TASK_STATE_CANCELED
    if task.run.waits_for == "sign_in":
        return TaskState.TASK_STATE_AUTH_REQUIRED
    if task.run.waits_for:
        return TaskState.TASK_STATE_INPUT_REQUIRED
    return _STATES.get(task.run.result.status, TaskState.TASK_STATE_FAILED)


def read(message: types.Message) -> tuple[str, Command | None]:
    """Its text may be a model's, or be passed on from anyone, so only a data part says which proposal was seen."""
    text, decision = "\n".join(part.text for part in message.parts if part.HasField("text")), None
    for part in (part for part in message.parts if not part.HasField("text")):
        data: Any = MessageToDict(part.data) if part.HasField("data") else None
        if not (isinstance(data, dict) and "decision" in data):
            raise ContentTypeNotSupportedError("Send a request as text, and a decision as data. Nothing else is read.")
        verb, seen, reason = data["decision"], data.get("proposal"), str(data.get("reason") or "") or None
        if not message.task_id or not (verb == "reject" or (verb == "approve" and seen and isinstance(seen, str))):
            raise InvalidParamsError('A decision names its task, and is "reject", or "approve" with its `proposal`.')
        decision = Command(verb, reason, seen)
    return text, decision or command_in(text)


async def task_of(task: Standing, ops: Operations, base_url: str) -> types.Task:
    run, result, state = task.run, task.run.result, state_of(task)
    lines = [phrase(run.language, "question_closed") if task.moved_on else result.final_answer]
    if may_approve(ops, run):
        lines.append(phrase(run.language, "how_to_decide_by_data", proposal=result.proposal))
    message = types.Message(
        message_id=f"{run.run_id}-{run.revision}",
        role=types.Role.ROLE_AGENT,
        task_id=task.task_id,
        context_id=result.context_id,
        parts=[types.Part(text="\n\n".join([*lines, *whereabouts(run, base_url)]))],
    )
    about = result.model_dump(mode="json", include={"run_id", "trace_id", "status", "proposal"}, exclude_none=True)
    has_answer = result.status in (Status.DONE, Status.PARTIAL)
    return types.Task(
        id=task.task_id,
        context_id=result.context_id,
        status=types.TaskStatus(state=state, message=message),
        artifacts=await _artifacts(task, ops) if has_answer else [],
        metadata=about | {"link": page_of(run, base_url)},
    )


async def _artifacts(task: Standing, ops: Operations) -> list[types.Artifact]:
    result, outputs = task.run.result, types.Part(media_type="application/json")
    ParseDict({"outputs": _exact(result.model_dump(mode="json", include={"outputs"})["outputs"])}, outputs.data)
    artifacts = [types.Artifact(artifact_id="answer", parts=[types.Part(text=result.final_answer), outputs])]
    for file in result.files:
        part = types.Part(raw=await ops.door.center.file(file.file_id), filename=file.name, media_type=file.media_type)
        artifacts.append(types.Artifact(artifact_id=file.file_id, name=file.name, parts=[part]))
    return artifacts


def _exact(value: Any) -> Any:
    """The protocol's numbers are doubles, which would change a long id."""
    if isinstance(value, dict):
        return {name: _exact(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value
