"""The protocol's methods. The SDK's own handler keeps tasks in a store of its own; here they are the runs."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes.common import DefaultServerCallContextBuilder
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils import errors
from a2a.utils.constants import TERMINAL_TASK_STATES
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from agent_reach.contracts.run import Background
from agent_reach.contracts.values import digest
from agent_reach.errors import NoSuchRunError, ReachError
from agent_reach.server.a2a.card import card_of
from agent_reach.server.a2a.tasks import Standing, Tasks
from agent_reach.server.a2a.wire import read, state_of, task_of
from agent_reach.server.conversation import offered
from agent_reach.server.operations import Operations
from agent_reach.server.refusals import status_of
from agent_reach.store.messages import MessageStore

_KEY = "reach.a2a"
_GLANCE_S = 0.5
_LONGEST_ID = 200
_WORKING = types.TaskState.TASK_STATE_WORKING


@dataclass
class _Caller:
    tasks: Tasks
    base_url: str
    overload: ReachError | None = None

    async def shown(self, task: Standing) -> types.Task:
        return await task_of(task, self.tasks.ops, self.base_url)


class _Contexts(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        return ServerCallContext(state={"headers": dict(request.headers), _KEY: request.scope[_KEY]})


@contextmanager
def _served(context: ServerCallContext) -> Iterator[_Caller]:
    caller: _Caller = context.state[_KEY]
    try:
        yield caller
    except NoSuchRunError:
        raise errors.TaskNotFoundError from None
    except ReachError as error:
        if status_of(error) >= 500:
            caller.overload = error
            raise errors.InternalError(str(error)) from None
        raise errors.InvalidParamsError(str(error)) from None


class Handler(RequestHandler):
    def __init__(self) -> None:
        self._dispatcher = JsonRpcDispatcher(self, _Contexts(), enable_v0_3_compat=True)

    async def respond(self, request: Request, ops: Operations) -> Response:
        caller = request.scope[_KEY] = _Caller(Tasks(ops), ops.door.base_url(request) or "")
        if request.method != "POST":
            card = agent_card_to_dict(card_of(offered(ops), caller.base_url))
            return JSONResponse(card, headers={"Cache-Control": "private, no-cache"})
        response = await self._dispatcher.handle_requests(request)
        if caller.overload:  # as a status, which tells the client that it may try again
            raise caller.overload
        return response

    async def on_message_send(self, params: types.SendMessageRequest, context: ServerCallContext) -> types.Task:
        with _served(context) as caller:
            at_once = params.configuration.return_immediately
            task = await self._taken(params.message, caller.tasks, background=at_once)
            return await caller.shown(task if at_once else await caller.tasks.ended(task))

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _served(context) as caller:
            task = await self._taken(params.message, caller.tasks, background="here")
            working = types.TaskStatus(state=_WORKING)
            yield types.Task(id=task.task_id, context_id=task.run.result.context_id, status=working)
            for event in _updates(await caller.shown(await caller.tasks.ended(task))):
                yield event

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        """It outlasts a wait for a person, so that a requester hears of the decision."""
        with _served(context) as caller:
            if state_of(task := await caller.tasks.get(params.id)) in TERMINAL_TASK_STATES:
                raise errors.UnsupportedOperationError("The task has ended. Get it instead.")
            yield (last := await caller.shown(task))
            while last.status.state not in TERMINAL_TASK_STATES and caller.tasks.ops.door.state == "serving":
                await asyncio.sleep(_GLANCE_S)
                before, last = last, await caller.shown(await caller.tasks.get(params.id))
                for event in _updates(last) if last.status != before.status else ():
                    yield event

    async def on_get_task(self, params: types.GetTaskRequest, context: ServerCallContext) -> types.Task:
        with _served(context) as caller:
            return await caller.shown(await caller.tasks.get(params.id))

    async def on_cancel_task(self, params: types.CancelTaskRequest, context: ServerCallContext) -> types.Task:
        with _served(context) as caller:
            if state_of(task := await caller.tasks.get(params.id)) in TERMINAL_TASK_STATES:
                raise errors.TaskNotCancelableError("The task has ended.")
            return await caller.shown(await caller.tasks.cancel(task))

    async def on_list_tasks(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("Tasks are not listed. `GET /v1/runs` lists their runs.")

    async def on_get_extended_agent_card(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("The card itself lists all that its reader may use.")

    async def _no_push(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _no_push

    async def _taken(self, message: types.Message, tasks: Tasks, *, background: Background) -> Standing:
        if not message.message_id or len(message.context_id) > _LONGEST_ID or not message.context_id.isprintable():
            raise errors.InvalidParamsError(f"Give a messageId, and a contextId of at most {_LONGEST_ID} characters.")
        text, command = read(message)
        if not message.task_id:
            return await tasks.begin(
                text, message.context_id.strip() or None, message.message_id, background=background
            )
        task, identity = await tasks.get(message.task_id), digest(message.task_id, message.message_id)
        if message.context_id not in ("", task.run.result.context_id):
            raise errors.InvalidParamsError("The task belongs to another context.")
        taken = MessageStore(tasks.ops.door.runtime.database)
        if await taken.has(task.task_id, identity):  # sent again, it must not answer the next question too
            return await tasks.get(task.task_id)
        if state_of(task) in TERMINAL_TASK_STATES:
            raise errors.UnsupportedOperationError("The task has ended. Get it, or send a message with no taskId.")
        task = await tasks.go_on(task, text, command, background=background)
        await taken.add(task.task_id, identity)
        return task


def _updates(task: types.Task) -> Iterator[Event]:
    for artifact in task.artifacts:
        yield types.TaskArtifactUpdateEvent(
            task_id=task.id, context_id=task.context_id, artifact=artifact, last_chunk=True
        )
    yield types.TaskStatusUpdateEvent(
        task_id=task.id, context_id=task.context_id, status=task.status, metadata=task.metadata
    )
