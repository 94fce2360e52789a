"""What a release has stored opens whole in this version, and what waited there can be finished."""

import json
import shutil
import sqlite3
from contextlib import closing

import httpx2
import pytest

from agent_reach import ReachCenter
from agent_reach.checks import Checks
from agent_reach.server import ReachServer
from tests.released.folder import FOLDERS, repair


@pytest.fixture(params=sorted(FOLDERS.glob("*.zip")), ids=lambda archive: archive.stem)
def project(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


@pytest.fixture
def told(project):
    """What the release that made the folder told its user."""
    return json.loads((project / "told.json").read_text(encoding="utf-8"))


@pytest.fixture
async def opened(project):
    async with ReachCenter.from_project(project) as center:
        yield center


def repairs(project):
    with closing(sqlite3.connect(project / "depot.db")) as depot:
        return depot.execute("SELECT van_id, driver FROM repairs").fetchall()


def cut_to(old, new):
    """`new`, less the keys that later versions have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(cut_to, old, new))
    return new


async def test_the_waiting_approval_runs_once_as_it_was_shown(opened, project, told):
    waiting = told["results"]["waiting"]
    assert repairs(project) == [("V101", "王芳")]
    assert (waiting["run_id"], "approval") in [(item.run_id, item.kind) for item in await opened.inbox()]

    result = await opened.approve(waiting["run_id"], by="bob", seen=waiting["proposal"])

    assert result.status == "done"
    assert repairs(project) == [("V101", "王芳"), ("V102", "Tom Reed")]


async def test_a_write_is_still_not_made_twice_and_one_in_doubt_can_be_settled(opened, project, told):
    again = await opened.run(repair("V101"), user="ann", idempotency_key="first repair")
    assert again.run_id == told["results"]["written"]["run_id"]
    assert (await opened.run(repair("V101"), user="bob")).status == "declined"
    assert len(repairs(project)) == 1
    assert (await opened.settle(told["results"]["unknown"]["run_id"], 1, happened=True, by="bob")).status == "done"


async def test_results_traces_and_checks_read_as_they_did(opened, told):
    async with Checks.on(opened) as checks:
        check = await checks.store.get(told["check"]["check_id"])
        assert (await checks.report(check)).startswith(b"%PDF")
    results = {name: await opened.result(old["run_id"]) for name, old in told["results"].items()}
    now = {
        "results": {name: result.model_dump(mode="json") for name, result in results.items()},
        "events": [event.model_dump(mode="json") for event in await opened.events(results["read"].run_id)],
        "check": check.model_dump(mode="json"),
    }
    assert cut_to(told, now) == {key: told[key] for key in now}


async def test_the_conversation_lessons_documents_graph_and_token_are_kept(opened, told):
    assert (await opened.route("What about V102?", "yard", "ann")).outputs[1]["driver"] == "Tom Reed"
    assert [case.skill for case in await opened.cases()] == ["find_van"]
    assert [hit.source_id for hit in await opened.knowledge.search("When are winter tyres fitted?")] == ["tyres"]
    relations = await opened.run({"steps": [{"step_id": 1, "skill": "graph_relations", "params": {"names": ["V101"]}}]})
    assert "North Yard" in str(relations.outputs)

    server = ReachServer(opened)
    async with server.lifespan(), httpx2.AsyncClient(transport=httpx2.ASGITransport(server)) as client:
        reply = await client.get("http://localhost/v1/me", headers={"Authorization": f"Bearer {told['token']}"})
    assert (reply.status_code, reply.json()["id"]) == (200, "ann")
