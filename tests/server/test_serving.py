import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys

import httpx2
import uvicorn
from fastapi import FastAPI

from agent_reach import ReachCenter
from agent_reach.server import ReachServer
from agent_reach.server.process import listening

AGENT = "{agent_id: slow, handler: 'slow:wait', skills: [{name: wait, description: Wait for the signal, effect: read}]}"
HANDLER = """import pathlib, time
def wait(context, payload):
    pathlib.Path("entered").touch()
    while not pathlib.Path("release").exists():
        time.sleep(0.02)
    return {"answer": "released"}
"""


async def test_reach_serve_prints_a_token_once_follows_reach_token_and_drains_on_sigterm(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/slow.yaml").write_text(AGENT.replace("{agent_id", "{timeout_ms: 100000, agent_id"))
    (tmp_path / "slow.py").write_text(HANDLER)
    command, environment = [sys.executable, "-m", "agent_reach"], os.environ | {"REACH_API_TOKEN": ""}

    def reach(*arguments):
        return json.loads(subprocess.check_output([*command, *arguments, "--json"], cwd=tmp_path))

    server = await asyncio.create_subprocess_exec(
        *command,
        "serve",
        "--port",
        "0",
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    try:
        said = ""
        while not (url := re.search(r"http://127\.0\.0\.1:\d+", said)):
            said += (line := await asyncio.wait_for(server.stdout.readline(), 200)).decode()
            assert line, said
        admin = {"Authorization": f"Bearer {re.search(r'(?m)^reach_.{43}$', said)[0]}"}
        async with httpx2.AsyncClient(base_url=url[0], timeout=100, trust_env=False) as client:
            issued = reach("token", "issue", "ann", "--role", "finance", "--attribute", "team=a")
            ann = {"Authorization": f"Bearer {issued['token']}"}
            assert (await client.get("/v1/me", headers=ann)).json()["roles"] == ["finance", "user"]
            assert reach("token", "revoke", "ann") == {"revoked": 1}
            async with asyncio.timeout(60):
                while (await client.get("/v1/me", headers=ann)).status_code != 401:
                    await asyncio.sleep(0.1)
                held = asyncio.create_task(
                    client.post("/v1/runs", json={"input": "Wait for the signal"}, headers=admin)
                )
                while not (tmp_path / "entered").exists():
                    await asyncio.sleep(0.02)
                server.send_signal(signal.SIGTERM)
                while (await client.get("/readyz")).status_code != 503:
                    await asyncio.sleep(0.02)
            (tmp_path / "release").touch()
            assert (await held).json()["final_answer"] == "released"
        await asyncio.wait_for(server.communicate(), 60)
        assert server.returncode == 0
        assert issued["token"].encode() not in (tmp_path / ".reach/reach.db").read_bytes()
    finally:
        if server.returncode is None:
            server.kill()
            await server.wait()


async def test_it_is_mounted_in_another_app_with_the_token_from_the_environment(orders, monkeypatch, capsys):
    monkeypatch.setenv("REACH_API_TOKEN", "s3cret")
    await (center := ReachCenter()).register(orders.node)
    reach = ReachServer(center)
    app = FastAPI(lifespan=reach.lifespan)
    app.mount("/reach", reach)
    host = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with listening("127.0.0.1", 0) as listener:
        serving, url = (
            asyncio.create_task(host.serve([listener])),
            f"http://127.0.0.1:{listener.getsockname()[1]}/reach",
        )
        try:
            async with httpx2.AsyncClient(base_url=url, timeout=100, trust_env=False) as client:
                body = {"input": "Where is order T10086?"}
                assert (await client.get("/healthz")).status_code == 200
                assert (await client.post("/v1/runs", json=body)).status_code == 401
                client.headers["Authorization"] = "Bearer s3cret"
                assert (await client.post("/v1/runs", json=body)).json()["status"] == "done"
                page = (await client.get("/docs")).text
                assert "/reach/openapi.json" in page
                assert "https://" not in page
        finally:
            host.should_exit = True
            await serving
    assert not center.is_started
    assert "reach_" not in capsys.readouterr().err


def test_accepted_connections_do_not_hold_small_writes_back():
    with (
        listening("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
