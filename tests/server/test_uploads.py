"""Servers on one PostgreSQL, each with a data folder of its own."""

import asyncio

import pytest

from agent_reach import ReachCenter
from agent_reach.errors import StoreError

LEAVE, PAY = b"Staff have twenty days of annual leave.", b"The director's salary is ninety thousand."


class Office:
    def __init__(self, running, admin):
        self.running, self.admin, self.knowledge = running, admin, running.center.knowledge

    async def put(self, name, content, status=200, **params):
        response = await self.admin.put(f"/v1/documents/{name}", content=content, params=params)
        assert response.status_code == status, response.text
        return response.json()

    async def found(self, *roles):
        """Once what it was sent has been read, which a loaded machine may not manage within one search."""
        await self.knowledge.catch_up()
        while self.knowledge.mirror._lacking:
            await self.knowledge.catch_up()
        client = await self.running.client("ann", "user", *roles)
        response = await client.get("/v1/passages", params={"q": "annual leave and salary", "k": 10})
        return {hit["text"].encode() for hit in response.json()["items"]}


@pytest.fixture
def open_office(start_server, store_url):
    async def start():
        running = await start_server(ReachCenter(store_url=store_url), {"drain_s": 0})
        return Office(running, await running.client("root", "admin"))

    return start


async def test_what_is_uploaded_restricted_or_deleted_at_one_server_is_so_at_all(open_office, postgres_server):
    one, two = await open_office(), await open_office()
    added = await one.put("leave.txt", LEAVE)
    assert (added["source_id"], added["status"]) == (".reach/uploads/leave.txt", "added")
    await one.put("薪酬.md", PAY, collection="hr", role="hr")
    assert (await two.found(), await two.found("hr")) == ({LEAVE}, {LEAVE, PAY})
    assert (await two.put("leave.txt", LEAVE))["status"] == "unchanged"

    for name, content, params in (("leave.txt", b"", {}), ("x.exe", b"MZ", {}), ("leave.txt", PAY, {"role": "hr"})):
        await two.put(name, content, 422, **params)
    assert (await two.put("薪酬.md", PAY + b" More."))["status"] == "replaced"
    assert (await one.found(), await one.found("hr")) == ({LEAVE}, {LEAVE, PAY + b" More."})

    await two.put("薪酬.md", PAY, collection="hr", role="board")
    late = await open_office()
    for office in (one, late):
        assert (await office.found("hr"), await office.found("board")) == ({LEAVE}, {LEAVE, PAY})

    assert (await late.admin.delete("/v1/documents/.reach/uploads/leave.txt")).status_code == 204
    assert await one.found("board") == await two.found("board") == {PAY}
    assert (await one.admin.delete("/v1/documents/.reach/uploads/leave.txt")).status_code == 404

    await asyncio.to_thread(postgres_server.stop)
    try:
        with pytest.raises(StoreError):
            await one.knowledge.search("salary")
    finally:
        await asyncio.to_thread(postgres_server.start)
    assert await one.found("board") == {PAY}


async def test_an_upload_never_opens_the_files_that_one_machine_has_restricted(open_office):
    one, two = await open_office(), await open_office()
    await one.knowledge.add_texts([{"id": "pay", "text": PAY.decode()}], collection="hr", roles=["hr"])
    await one.put("leave.txt", LEAVE, collection="hr")
    assert (await two.found(), await two.found("hr")) == (set(), {LEAVE})

    await one.knowledge.add_texts([{"id": "pay", "text": PAY.decode()}], collection="hr", roles=["board"])
    await two.put("leave.txt", LEAVE, collection="hr", role=["board", "staff"])
    assert (await one.found("staff"), await one.found("board")) == (set(), {LEAVE, PAY})


async def test_a_chart_is_served_by_a_server_that_did_not_draw_it(open_office, offer):
    one, two = await open_office(), await open_office()
    await offer("look", lambda *_: {}, on=one.running.center, effect="read")
    result = await one.running.center.run({"steps": [{"step_id": 1, "skill": "look"}]})
    files = one.running.center.runtime.runner.services.files
    chart = await files.put(result.run_id, "sales.png", b"\x89PNG\0\1", "image/png")
    assert (await two.admin.get(f"/v1/files/{chart.file_id}")).content == b"\x89PNG\0\1"
