"""Through `a2a-sdk`."""

import os
from uuid import uuid4

import pytest

os.environ["OTEL_INSTRUMENTATION_A2A_SDK_ENABLED"] = "false"

from a2a import types
from a2a.client import ClientConfig, ClientFactory
from a2a.types import TaskState
from a2a.utils import errors
from google.protobuf.json_format import ParseDict

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.adapters import from_a2a

ASKS, DONE = TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_COMPLETED
WORKING, CANCELED = TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_CANCELED


async def sdk(running, user="ann", *roles, streaming=False, polling=False):
    config = ClientConfig(httpx_client=await running.client(user, *roles), streaming=streaming, polling=polling)
    return await ClientFactory(config).create_from_url(running.url)


def message(content, task=None, **fields):
    part = types.Part(text=content) if isinstance(content, str) else ParseDict({"data": content}, types.Part())
    fields = {"message_id": uuid4().hex, "task_id": task and task.id, **fields}
    return types.SendMessageRequest(message=types.Message(role=types.Role.ROLE_USER, parts=[part], **fields))


async def send(client, content, task=None, **fields):
    return [one async for one in client.send_message(message(content, task, **fields))][-1].task


async def test_a_question_is_answered_in_its_task_which_no_other_user_sees(running):
    hidden = Skill(name="salaries", description="List salaries", roles=["hr"])
    await running.center.register(AgentNode(agent_id="hr", skills=[hidden], handler=lambda *_: {}))
    http = await running.client("ann")
    card = (await http.get("/.well-known/agent-card.json")).json()
    assert [skill["id"] for skill in card["skills"]] == ["order_status", "refund"]

    ann, root = await sdk(running), await sdk(running, "root", "admin")
    task = await send(ann, "Has my parcel shipped?", message_id="m1")
    assert task.status.state == ASKS
    assert (await send(ann, "Has my parcel shipped?", message_id="m1")).id == task.id
    for attempt in (
        root.get_task(types.GetTaskRequest(id=task.id)),
        root.cancel_task(types.CancelTaskRequest(id=task.id)),
        send(root, "T10009", task),
    ):
        with pytest.raises(errors.TaskNotFoundError):
            await attempt
    await send(root, "Where is order T10009?", context_id=task.context_id)
    assert (await ann.get_task(types.GetTaskRequest(id=task.id))).status.state == ASKS

    for done in (await send(ann, "T10001", task), await ann.get_task(types.GetTaskRequest(id=task.id))):
        assert (done.id, done.status.state) == (task.id, DONE)
        assert done.artifacts[0].parts[0].text == "Order T10001 has shipped."
    with pytest.raises(errors.UnsupportedOperationError):
        await send(ann, "T10002", task)
    with pytest.raises(errors.TaskNotCancelableError):
        await ann.cancel_task(types.CancelTaskRequest(id=task.id))

    for text in ("Has my parcel shipped?", "我要退款", "Refund order T10001"):
        waiting = await send(ann, text)
        assert waiting.status.state == ASKS
        assert (await ann.cancel_task(types.CancelTaskRequest(id=waiting.id))).status.state == CANCELED
    left = await send(ann, "Has my parcel shipped?")
    await send(ann, "Refund order T10003", context_id=left.context_id)
    assert (await ann.get_task(types.GetTaskRequest(id=left.id))).status.state == CANCELED

    older = {
        "kind": "message",
        "role": "user",
        "messageId": "m2",
        "parts": [{"kind": "text", "text": "订单T10002到哪了"}],
    }
    call = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": older}}
    assert (await (await running.client("ann")).post("/a2a", json=call)).json()["result"]["status"][
        "state"
    ] == "completed"


async def test_only_an_approvers_data_part_for_the_shown_proposal_approves(running, orders):
    bea, ann = await sdk(running, "bea", "approver"), await sdk(running, streaming=True)
    task = await send(bea, "Refund order T10001")
    decision = {"decision": "approve", "proposal": task.metadata["proposal"]}
    for wrong in ("approve", decision | {"proposal": "0" * 12}):
        assert (await send(bea, wrong, task)).status.state == ASKS
    with pytest.raises(errors.InvalidParamsError):
        await send(bea, {"decision": "approve"}, task)
    assert orders.refunded == []
    assert (await send(bea, decision, task)).status.state == DONE

    plain = await sdk(running)
    task = await send(plain, "Refund order T10002")
    assert f"/console/#/runs/{task.id}" in task.status.message.parts[0].text
    assert (await send(plain, decision | {"proposal": task.metadata["proposal"]}, task)).status.state == ASKS
    assert orders.refunded == ["T10001"]
    updates = aiter(ann.subscribe(types.SubscribeToTaskRequest(id=task.id)))
    assert (await anext(updates)).task.status.state == ASKS
    await (await running.client("bea", "approver")).post(f"/v1/runs/{task.id}/approve")
    assert [one async for one in updates][-1].status_update.status.state == DONE


async def test_a_slow_task_is_working_until_it_ends_or_is_cancelled_and_overload_is_a_503(serve_orders, orders):
    running = await serve_orders({"limits": {"runs": 2}})
    polling, streaming = await sdk(running, polling=True), await sdk(running, streaming=True)
    task = await send(polling, "Where is order T00000?")
    assert task.status.state == WORKING
    events = aiter(streaming.send_message(message("Where is order T00000?")))
    assert (await anext(events)).task.status.state == WORKING
    with pytest.raises(errors.A2AError, match="503"):
        await send(polling, "Where is order T10001?")
    assert (await polling.cancel_task(types.CancelTaskRequest(id=task.id))).status.state == CANCELED
    orders.release.set()
    artifact, ending = [one async for one in events]
    assert artifact.artifact_update.artifact.parts[0].text == "Order T00000 has shipped."
    assert ending.status_update.status.state == DONE


async def test_a_yes_that_another_center_passes_on_approves_nothing(running, orders):
    async with ReachCenter(approval="never") as center:
        await center.register(await from_a2a(running.url, token=await running.token("bea", "approver")))
        for text in ("Refund order T10001", "yes"):
            asked = await center.route(text, "c")
            assert "needs approval" in asked.final_answer
        assert orders.refunded == []
        [waiting] = await running.center.inbox()
        await running.center.approve(waiting.run_id)
        assert (await center.route("done", "c")).final_answer == "Refunded T10001."


async def test_an_answer_that_is_not_kept_reaches_its_callers_stream(running, unkept):
    ann = await sdk(running, streaming=True)
    begun, artifact, _ = [one async for one in ann.send_message(message(unkept.request))]
    assert artifact.artifact_update.artifact.parts[0].text == unkept.answer
    assert unkept.answer not in str(await ann.get_task(types.GetTaskRequest(id=begun.task.id)))
