import asyncio
from contextlib import asynccontextmanager

import pytest
from opentelemetry import trace

from agent_reach import AgentNode, ReachCenter, Reply, Skill
from agent_reach.server import ReachServer
from agent_reach.testing import ScriptedModel, tool_call

ORDER = {"order_id": "T10001"}
ROOT = "invoke_workflow agent-reach"


def plan(*skills, goal="See to the order of 13812345678", params=ORDER):
    return {"goal": goal, "steps": [{"step_id": n, "skill": s, "params": params} for n, s in enumerate(skills, 1)]}


def values(attributes):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in attributes}


def sound_trace(receiver, result):
    """Its spans in order, once they are known to have one root, no repeated id and no missing parent."""
    sent = (s for _, one in receiver.exports for r in one.resource_spans for c in r.scope_spans for s in c.spans)
    spans = sorted((s for s in sent if s.trace_id.hex() == result.trace_id), key=lambda s: s.start_time_unix_nano)
    ids = {span.span_id for span in spans}
    assert len(ids) == len(spans)
    assert [span.name for span in spans if span.parent_span_id not in ids] == [ROOT]
    assert all(span.start_time_unix_nano <= span.end_time_unix_nano for span in spans)
    return spans


def parent_for(span):
    return f"00-{span.trace_id.hex()}-{span.span_id.hex()}-01"


@pytest.fixture
def served(project, receiver, monkeypatch):
    """Leaving it sends the spans that are left."""
    monkeypatch.setenv("REACH_API_TOKEN", "a-token-for-the-tests")

    @asynccontextmanager
    async def serve(llm=None, **telemetry):
        center = ReachCenter.from_project(project, llm=llm)
        async with ReachServer(center, {"telemetry": {"otlp_endpoint": receiver.url} | telemetry}).lifespan():
            yield center

    return serve


async def test_an_agent_its_model_calls_and_its_tools_make_one_tree_with_no_content(served, receiver):
    hosts = trace.get_tracer_provider()
    model = ScriptedModel(tool_call("order", ORDER, thought="I need the order."), "It has shipped.")
    async with served(model, otlp_headers={"X-Key": "secret"}, service_name="shop") as center:
        result = await center.run(plan("ask_desk", goal="See to T10001", params={}), context_id="c1")
    root, agent, first, tool, second = spans = sound_trace(receiver, result)
    assert [s.name for s in spans[1:]] == ["invoke_agent desk", "chat scripted", "execute_tool order", "chat scripted"]
    assert {span.parent_span_id for span in (first, tool, second)} == {agent.span_id}
    assert receiver.parents == [parent_for(agent)]
    assert [values(span.attributes)["gen_ai.operation.name"] for span in spans] == [s.name.split()[0] for s in spans]
    usage = [values(s.attributes)[f"gen_ai.usage.{way}_tokens"] for s in (first, second) for way in ("input", "output")]
    assert sum(usage) == result.tokens > 0
    assert values(root.attributes)["gen_ai.conversation.id"] == "c1"
    assert [e.name.removeprefix("agent_reach.") for e in agent.events] == [
        "thought",
        "action",
        "observation",
        "thought",
    ]
    headers, request = receiver.exports[0]
    assert (headers["x-key"], values(request.resource_spans[0].resource.attributes)["service.name"]) == (
        "secret",
        "shop",
    )
    assert not any(word in str(spans) for word in ("T10001", "shipped", "See to", "I need"))
    assert trace.get_tracer_provider() is hosts


async def test_content_that_is_asked_for_is_masked_and_a_failure_is_an_error(served, receiver):
    parents = []

    def broken(context, payload):
        parents.append(context["traceparent"])
        raise ValueError("no such account")

    async with served(content=True) as center:
        skills = [Skill(name="audit", description="Audit", effect="read")]
        await center.register(AgentNode(agent_id="auditor", skills=skills, handler=broken))
        result = await center.run(plan("order", "audit"))
    spans = {span.name: span for span in sound_trace(receiver, result)}
    tool, failed = values(spans["execute_tool order"].attributes), spans["invoke_agent auditor"]
    assert tool["gen_ai.tool.call.arguments"] == '{"order_id": "T10001"}'
    assert tool["gen_ai.tool.call.result"] == '{"state": "shipped", "phone": "[phone]"}'
    assert "the order of [phone]" in values(spans[ROOT].attributes)["gen_ai.input.messages"]
    assert "13812345678" not in str(spans)
    assert (failed.status.code, values(failed.attributes)["error.type"]) == (2, "failed")
    assert "no such account" in failed.status.message
    assert set(parents) == {parent_for(failed)}


async def test_a_trace_stays_sound_across_a_wait_a_restart_and_other_processes(served, project, receiver):
    async with served() as center:
        approved, rejected = await center.run(plan("refund")), await center.run(plan("refund"))
    assert [span.name for span in sound_trace(receiver, approved)] == [ROOT]
    async with ReachCenter.from_project(project) as unobserved:
        await unobserved.reject(rejected.run_id, "bob")
        begun_elsewhere = await unobserved.run(plan("refund"))
    async with served() as center:
        for waiting in (approved, begun_elsewhere):
            assert (await center.approve(waiting.run_id, "bob")).status == "done"
    async with served():
        pass
    for result, parent in zip((approved, begun_elsewhere), receiver.parents, strict=True):
        root, wait, resumed, write = sound_trace(receiver, result)
        assert (wait.name, write.name, parent) == ("wait", "execute_tool refund", parent_for(write))
        assert (wait.start_time_unix_nano, write.parent_span_id) == (root.end_time_unix_nano, resumed.span_id)
    assert values(sound_trace(receiver, rejected)[-1].attributes)["agent_reach.status"] == "rejected"


async def test_a_precondition_and_an_undo_are_spans_of_their_own(served, receiver):
    async def handle(context, payload):
        return Reply.decline("no stock") if context["skill"] == "ship" else {"ok": True}

    skills = [
        Skill(name="pay", description="Pay", effect="write", precondition="check", compensate="repay"),
        Skill(name="check", description="Check", effect="read"),
        *(Skill(name=name, description=name, effect="write") for name in ("repay", "ship")),
    ]
    steps = [{"step_id": 1, "skill": "pay"}, {"step_id": 2, "skill": "ship", "after": [1]}]
    async with served() as center:
        await center.register(AgentNode(agent_id="bank", skills=skills, handler=handle))
        result = await center.approve((await center.run({"goal": "Buy", "steps": steps})).run_id)
    spans = sound_trace(receiver, result)
    names = {span.span_id: span.name for span in spans}
    calls = [span for span in spans if span.name.startswith("execute_tool")]
    assert {(s.name, values(s.attributes)["agent_reach.purpose"], names[s.parent_span_id]) for s in calls} == {
        ("execute_tool check", "precondition", ROOT),
        ("execute_tool check", "precondition", "invoke_agent bank"),
        ("execute_tool repay", "undo", ROOT),
    }


async def test_the_standard_variables_switch_it_on_and_choose_the_sampling(served, receiver, monkeypatch):
    async def exported():
        receiver.exports.clear()
        async with served(otlp_endpoint=None) as center:
            await center.run(plan("order"))
        return bool(receiver.exports)

    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", receiver.url)
    assert await exported()
    for name, value in (("OTEL_TRACES_EXPORTER", "none"), ("OTEL_TRACES_SAMPLER", "parentbased_always_off")):
        with monkeypatch.context() as changed:
            changed.setenv(name, value)
            assert not await exported()


async def test_a_collector_that_does_not_answer_stalls_no_run(served, receiver, monkeypatch):
    for name, value in (("SCHEDULE_DELAY", "1"), ("MAX_QUEUE_SIZE", "4"), ("MAX_EXPORT_BATCH_SIZE", "2")):
        monkeypatch.setenv(f"OTEL_BSP_{name}", value)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600")
    receiver.reading.clear()
    async with served() as center:
        await center.run(plan("order"))
        while not receiver.exports:
            await asyncio.sleep(0.01)
        assert [(await center.run(plan("order"))).status for _ in range(10)] == ["done"] * 10
        assert len(receiver.exports) == 1
        receiver.reading.set()
