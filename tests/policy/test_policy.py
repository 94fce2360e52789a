"""Retries, the breaker, limits and fallbacks, as a handler meets them."""

import asyncio
import time
from collections import Counter

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach import AgentNode, ReachCenter, Reply, Skill
from agent_reach.contracts.settings import RetryPolicy
from agent_reach.policy.retries import pause_before_retry

READ, WRITE = {"effect": "read"}, {"effect": "write"}


def once(skill, **params):
    return {"goal": "the request", "steps": [{"step_id": 1, "skill": skill, "params": params}]}


def http(status, **headers):
    request = httpx2.Request("GET", "http://127.0.0.1/")
    return httpx2.HTTPStatusError(str(status), request=request, response=httpx2.Response(status, headers=headers))


class Script:
    """Raises or returns each answer in turn, and the last for ever."""

    def __init__(self, *answers):
        self.answers, self.calls = list(answers), []

    async def handle(self, context, payload):
        self.calls.append((context, payload))
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if answer == "hang":
            await asyncio.sleep(600)
        if isinstance(answer, Exception):
            raise answer
        return answer


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def center(settings):
    policy = {"backoff_ms": 1} | settings.get("policy", {})
    async with ReachCenter(approval="never", **settings | {"policy": policy}) as started:
        yield started


@given(st.integers(1, 5), st.floats(0, 1))
def test_each_pause_is_between_a_doubling_base_and_twice_that(attempts, jitter):
    skill = Skill(name="a", description="", effect="read")
    pause = pause_before_retry([Reply.unavailable("")] * attempts, skill, RetryPolicy(), jitter)
    assert pause == pytest.approx(0.5 * 2 ** (attempts - 1) * (1 + jitter))


@pytest.mark.parametrize(
    ("skill", "answers", "status", "calls"),
    [
        (READ, [http(503), {}], "done", 2),
        (READ, [http(503), http(400), {}], "failed", 2),
        (READ, [ConnectionResetError(), httpx2.ReadError(""), {}], "done", 3),
        (READ, [Reply.unavailable("busy")], "failed", 6),
        (READ, [KeyError("bug"), {}], "failed", 1),
        (READ, ["hang"], "failed", 2),
        (READ, [Reply.decline("no")], "declined", 1),
        ({}, [http(503), {}], "failed", 1),
        ({}, ["hang"], "failed", 1),
        (WRITE, [http(503), {}], "failed", 1),
        (WRITE, [ConnectionResetError(), {}], "unknown_outcome", 1),
        (WRITE, [http(500), {}], "unknown_outcome", 1),
        (WRITE | {"idempotent": True}, [ConnectionResetError(), {}], "done", 2),
        (WRITE | {"idempotent": True}, ["hang", {}], "done", 2),
        (WRITE | {"idempotent": True}, [ConnectionResetError(), http(400)], "unknown_outcome", 2),
    ],
)
async def test_only_passing_faults_of_repeatable_calls_are_retried(center, offer, skill, answers, status, calls):
    script = Script(*answers)
    await offer("a", script.handle, agent={"timeout_ms": 300 if "hang" in answers else 15_000}, **skill)
    assert ((await center.run(once("a"))).status, len(script.calls)) == (status, calls)
    assert len({context["idempotency_key"] for context, _ in script.calls}) == 1


@pytest.mark.parametrize("settings", [{"limits": {"run_deadline_s": 20}}])
async def test_retry_after_is_honoured_and_one_past_the_deadline_is_not_waited_for(center, offer):
    await offer("a", Script(Reply.unavailable("busy", 0.2), http(429, **{"Retry-After": "60"}), {}).handle, **READ)
    result = await center.run(once("a"))
    assert result.status == "failed"
    assert [event.data["after_s"] for event in await center.events(result.run_id) if event.kind == "retry"] == [0.2]


@pytest.mark.parametrize("settings", [{}, {"policy": {"breaker_failures": 10_000}}], ids=["breaker", "budget alone"])
async def test_an_agent_that_is_down_gets_little_more_than_one_call_a_request(center, offer):
    calls = 0

    async def down(*_):
        nonlocal calls
        calls += 1
        await asyncio.sleep(0.05)
        raise ConnectionError

    await offer("a", down, agent={"fallback_agent_id": "b_agent"}, **READ)
    await offer("b", Script({"answer": "try later"}).handle)
    results = await asyncio.gather(*(center.run(once("a")) for _ in range(200)))
    assert calls <= 240
    assert {(result.status, result.outcomes[0].fallback) for result in results} == {("done", "b_agent")}


@pytest.mark.parametrize("settings", [{"policy": {"probe_after_s": 3600}}])
async def test_the_breaker_opens_after_ten_failures_in_a_row_that_are_the_agents_fault(center, offer):
    script = Script(*[KeyError()] * 9, {}, *[http(400), Reply.decline("no"), Reply.ask()] * 10, KeyError("broken"))
    await offer("a", script.handle, **READ)
    results = [await center.run(once("a")) for _ in range(55)]
    assert len(script.calls) == 50
    assert "was not called" in results[-1].final_answer
    assert "broken" not in results[-1].final_answer


@pytest.mark.parametrize("settings", [{"policy": {"breaker_failures": 1, "probe_after_s": 0.01}}])
async def test_one_probe_at_a_time_finds_out_whether_it_is_back(center, offer):
    calls, entered, release = [], asyncio.Event(), asyncio.Event()

    async def handler(*_):
        calls.append(1)
        if len(calls) == 1:
            raise KeyError
        entered.set()
        await release.wait()
        return {}

    await offer("a", handler, **READ)
    await center.run(once("a"))
    await asyncio.sleep(0.02)
    probe = asyncio.create_task(center.run(once("a")))
    await entered.wait()
    assert {(await center.run(once("a"))).status for _ in range(3)} == {"failed"}
    release.set()
    assert [(await probe).status, (await center.run(once("a"))).status, len(calls)] == ["done", "done", 3]


async def test_calls_come_no_faster_than_the_rate_limit(center, offer):
    times = []

    async def handler(*_):
        times.append(time.monotonic())
        return {}

    await offer("a", handler, agent={"rate_limit": "1200/min"})
    started = time.monotonic()
    await asyncio.gather(*(center.run(once("a")) for _ in range(6)))
    assert all(at - started >= 0.049 * turn for turn, at in enumerate(times))
    assert len(times) == 6


@pytest.mark.parametrize("settings", [{"policy": {"max_in_flight": 2, "max_queued": 3}}])
async def test_a_full_queue_refuses_at_once(center, offer):
    release = asyncio.Event()

    async def handler(*_):
        await release.wait()
        return {}

    await offer("a", handler)
    runs = [asyncio.create_task(center.run(once("a"))) for _ in range(6)]
    assert "overloaded" in (await next(asyncio.as_completed(runs))).final_answer
    release.set()
    assert Counter(result.status for result in await asyncio.gather(*runs)) == {"done": 5, "failed": 1}


@pytest.mark.parametrize("settings", [{"fallback_agent_id": "last_agent"}])
async def test_the_agents_fallback_then_the_centers_get_the_same_request_once(center, offer):
    second, last = Script(http(503)), Script({"answer": "ask again later"})
    await offer("a", Script(KeyError("broken")).handle, agent={"fallback_agent_id": "second_agent"}, **READ)
    assert "broken" in (await center.run(once("a", n=1))).final_answer
    await offer("second", second.handle, **READ)
    await offer("last", last.handle)
    result = await center.run(once("a", n=1))
    assert [payload for _, payload in (*second.calls, *last.calls)] == [{"user_input": "the request", "n": 1}] * 2
    assert result.status == "done"
    assert "ask again later" in result.final_answer
    assert "the fallback last_agent answered" in result.final_answer


@pytest.mark.parametrize(
    ("spare", "opening"),
    [
        (Skill(name="balance", description=""), "The balance is 7."),
        (Skill(name="queue", description="Count the callers in line"), "Count the callers in line"),
        (Skill(name="queue", description="", answer="{{ amount }} are in line."), "7 are in line."),
    ],
)
async def test_a_fallbacks_other_skill_is_not_worded_as_the_one_that_failed(center, spare, opening):
    asked = Skill(name="balance", description="Tell the balance", answer="The balance is {{ amount }}.")
    await center.register(
        AgentNode(agent_id="a", skills=[asked], handler=Script(KeyError()).handle, fallback_agent_id="b")
    )
    await center.register(AgentNode(agent_id="b", skills=[spare], handler=Script({"amount": 7}).handle))
    result = await center.run({"steps": [{"step_id": 1, "agent_id": "a", "skill": "balance"}]})
    assert result.final_answer.splitlines()[0] == opening


@pytest.mark.parametrize("settings", [{"limits": {"run_deadline_s": 3}}])
async def test_the_deadline_keeps_time_for_the_fallback(center, offer):
    await offer("a", Script("hang").handle, agent={"fallback_agent_id": "b_agent"}, **READ)
    await offer("b", Script({}).handle)
    assert (await center.run(once("a"))).outcomes[0].fallback == "b_agent"


@pytest.mark.parametrize("answer", [ConnectionResetError(), KeyError(), http(503)])
async def test_a_write_never_goes_to_a_fallback(center, answer):
    spare, skills = Script({}), [Skill(name="pay", description="", **WRITE)]
    await center.register(AgentNode(agent_id="a", skills=skills, handler=Script(answer).handle, fallback_agent_id="b"))
    await center.register(AgentNode(agent_id="b", skills=skills, handler=spare.handle))
    assert (await center.run(once("pay"))).status in ("failed", "unknown_outcome")
    assert spare.calls == []


@pytest.mark.parametrize("settings", [{"policy": {"breaker_failures": 1, "probe_after_s": 3600}}])
@pytest.mark.parametrize("effect", ["read", "write"])
async def test_routing_goes_around_an_unhealthy_agent_and_takes_it_back(center, monkeypatch, effect):
    text = {"read": "What is the weather in Paris?", "write": "Book a meeting room"}[effect]
    skills = [Skill(name="work", description=text, examples=[text], effect=effect)]
    main, spare = Script(KeyError(), {"by": "main"}), Script({"by": "spare"})
    await center.register(AgentNode(agent_id="main", skills=skills, handler=main.handle, fallback_agent_id="spare"))
    await center.register(AgentNode(agent_id="spare", skills=skills, handler=spare.handle))
    await center.route(text)
    assert ((await center.route(text)).outputs[1], len(main.calls)) == ({"by": "spare"}, 1)
    for module in ("policy.policy", "dispatch.dispatcher"):
        monkeypatch.setattr(f"agent_reach.{module}.monotonic", lambda: time.monotonic() + 3600)
    assert (await center.route(text)).outputs[1] == {"by": "main"}
