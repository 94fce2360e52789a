import sys

import httpx2
import pytest

from agent_reach.server import ReachServer


@pytest.mark.parametrize("extra", ["mcp", "a2a"])
async def test_a_door_whose_extra_is_missing_names_the_command(center, monkeypatch, extra):
    monkeypatch.setitem(sys.modules, extra, None)
    monkeypatch.setenv("REACH_API_TOKEN", "a-token-long-enough-for-a-test")
    server = ReachServer(center)
    async with server.lifespan(), httpx2.AsyncClient(transport=httpx2.ASGITransport(server)) as client:
        headers = {"Authorization": "Bearer a-token-long-enough-for-a-test"}
        reply = await client.post(f"http://localhost/{extra}", headers=headers, json={})
    assert reply.status_code == 404
    assert f'pip install ".[{extra}]"' in reply.json()["detail"]
