"""What the doctor sends to agents, and above all what it does not."""

import sqlite3
from contextlib import closing

import pytest

from agent_reach import ReachCenter
from tests.doctor.findings import report

HANDLER = """
import asyncio
from pathlib import Path

from agent_reach import Reply

async def serve(context, payload):
    skill, reach = context["skill"], context["reach"]
    with (Path(__file__).parent / "ledger").open("a") as ledger:
        print(skill, file=ledger)
    if skill.startswith("via_"):
        return await reach.call(skill.removeprefix("via_"))
    if skill == "proposing":
        return Reply.propose("pay", {})
    if skill == "hanging":
        await asyncio.Event().wait()
    if skill == "hoarding":
        await reach.remember({"seen": [*context["slots"].get("seen", []), "x" * 500]})
    if skill == "tidy":
        await reach.remember({"last": payload["user_input"]})
    if skill == "thinking":
        await reach.model.ask("summary", "Anything")
    if skill == "leaking":
        raise RuntimeError(f"no {payload['who']} (13812345678) with sesame-4711 at pg://me:elsewhere@db")
    return {"answer": "fine"}
"""


def agent(agent_id, *skills, **fields):
    described = [{"description": skill["name"].replace("_", " "), **skill} for skill in skills]
    return {"agent_id": agent_id, "handler": "own:serve", "skills": described, **fields}


def read(name, **fields):
    return {"name": name, "effect": "read", **fields}


def web(tool_id, url, **fields):
    return {"tool_id": tool_id, "tool_type": "api", "endpoint": url, **fields}


def ledger(folder):
    return set((folder / "ledger").read_text().split()) if (folder / "ledger").exists() else set()


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


async def test_no_path_leads_to_a_write_or_to_a_skill_of_unknown_effect(project, api):
    reads = [read(name) for name in ("look", "via_look", "via_mystery", "via_wipe", "proposing")]
    reads += [read("via_pay", calls="pay"), read("guarded", precondition="mystery")]
    others = [{"name": "pay", "effect": "write", "examples": ["Pay the bill"]}, {"name": "mystery"}]
    folder = project(
        {"approval": "never", "fallback_agent_id": "spare"},
        agents=[
            agent("own", *reads, *others, read("secret", approvers="boss"), tools=["wipe"]),
            agent("spare", {"name": "anything"}),
            {"agent_id": "remote", "tools": ["status", "broken", "order"], "fallback_agent_id": "spare"},
        ],
        tools=[
            web("wipe", f"{api.url}/wipe", method="DELETE"),
            web("order", f"{api.url}/order", method="POST", examples=["Order more paper"]),
            web("status", f"{api.url}/status"),
            web("broken", f"{api.url}/broken", retry_policy={"max_retries": 3}),
        ],
        own=HANDLER,
    )
    found = await report(folder)
    assert ledger(folder) == {"look", "via_look", "via_mystery", "via_wipe", "via_pay", "proposing"}
    assert set(api.ledger) == {("GET", "/status"), ("GET", "/broken")}
    assert api.ledger.count(("GET", "/broken")) == 1
    assert "503" in found.said("reads", "problem", "remote/broken")
    assert found.said("reads", "ok", "own/via_look")
    for name, callee in {"via_pay": "pay", "via_wipe": "wipe", "via_mystery": "mystery", "proposing": "pay"}.items():
        assert f"it calls {callee}" in found.said("reads", "warning", f"own/{name}")
    assert "it has no read" in found.said("reads", "note", "spare")
    assert "secret needs approval" in found.said("reads", "note", "own")


async def test_the_store_is_left_as_it_was_with_its_waiting_and_its_cut_off_run(project):
    folder = project(
        agents=[agent("own", read("look"), read("hanging", durable=900), {"name": "pay", "effect": "write"})],
        own=HANDLER,
    )
    slow_then_pay = [{"step_id": 1, "skill": "hanging"}, {"step_id": 2, "skill": "pay", "after": [1]}]
    async with ReachCenter.from_project(folder) as center:
        waiting = await center.run({"steps": [{"step_id": 1, "skill": "pay"}]}, "talk")
    async with ReachCenter.from_project(folder, approval="never") as center:
        cut_off = await center.run({"steps": slow_then_pay}, background=True)
    assert (waiting.status, cut_off.status) == ("needs_approval", "running")
    (folder / "ledger").unlink(missing_ok=True)
    before = dump(folder / ".reach/reach.db")
    found = await report(folder)
    assert len(next(f for f in found if f.check == "context").data["characters"]) == 20
    assert dump(folder / ".reach/reach.db") == before
    assert ledger(folder) == {"look"}


async def test_arguments_come_from_examples_defaults_known_values_and_other_reads(project, api):
    text = {"type": "string"}
    tools = [
        web("by_args", f"{api.url}/a/{{code}}", examples=[{"text": "Find code K7", "args": {"code": "K7"}}]),
        web(
            "by_words",
            f"{api.url}/b/{{ticket}}",
            input_schema={"ticket": text | {"pattern": r"^T\d+$"}},
            examples=["Where is ticket T42?"],
        ),
        web("by_default", f"{api.url}/c/{{size}}", input_schema={"size": text | {"default": "large"}}),
        web(
            "by_known",
            f"{api.url}/d/{{city}}",
            input_schema={"city": text | {"examples": ["Oslo"]}},
            output_schema={"answer": "string"},
        ),
        web("by_chain", f"{api.url}/e/{{answer}}"),
        web("by_nothing", f"{api.url}/f/{{serial}}"),
    ]
    agents = [
        {"agent_id": "able", "tools": [one["tool_id"] for one in tools[:-1]]},
        {"agent_id": "stuck", "tools": ["by_nothing"]},
    ]
    found = await report(project(agents=agents, tools=tools))
    assert {path for _, path in api.ledger} == {"/a/K7", "/b/T42", "/c/large", "/d/Oslo", "/e/fine"}
    assert "no read could be tried: by_nothing has no value for 'serial'. Add" in found.said("reads", "note", "stuck")


async def test_agents_that_hang_or_are_down_hold_up_no_other(project, api, hung, down):
    agents = [agent("own", read("look"), read("thinking")), agent("stuck", read("hanging"), timeout_ms=500)]
    agents += [{"agent_id": name, "tools": [name], "healthcheck": name} for name in ("well", "gone")]
    agents += [{"agent_id": "mute", "tools": ["mute"], "timeout_ms": 500}]
    tools = [web("well", api.url), web("gone", f"http://{down}/"), web("mute", f"http://{hung}/")]
    found = await report(project(agents=agents, tools=tools, own=HANDLER))
    assert "timed out" in found.said("reads", "problem", "stuck/hanging")
    assert "timed out" in found.said("reads", "problem", "mute/mute")
    assert "gets no requests" in found.said("health", "problem", "gone")
    assert "passes" in found.said("health", "ok", "well")
    assert "asks the model" in found.said("reads", "note", "own/thinking")
    assert found.said("reads", "ok", "own/look")


async def test_a_handlers_error_is_shown_without_secrets_or_personal_values(project):
    leaking = read("leaking", input_schema={"who": {"type": "string", "examples": ["张三"]}})
    found = await report(project({"credentials": {"crm": "sesame-4711"}}, agents=[agent("own", leaking)], own=HANDLER))
    assert "no [argument] ([phone]) with [secret] at pg://me:[key]@db" in found.said("reads", "problem")


@pytest.mark.parametrize(("skill", "level"), [("hoarding", "warning"), ("tidy", "ok")])
async def test_the_context_is_measured_and_an_agent_that_hoards_in_it_is_named(project, skill, level):
    found = await report(project(agents=[agent("own", read(skill))], own=HANDLER))
    whole = next(finding.data for finding in found if finding.check == "context" and not finding.skills)
    assert 0 < whole["characters"][0] < whole["characters"][19] < whole["bound"]
    assert ("would fail near turn 12" if level == "warning" else "it remembers") in found.said("context", level, "own:")
