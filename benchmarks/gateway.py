"""A call through dispatch, the policy and the gateway, beside the bare client, on a target that answers in 5 ms."""

import asyncio
import json
import subprocess
import sys
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.figure import ratio

ROUNDS, WARM_UP = 500, 30
TARGET_S = 0.005
TOKEN = "a-token-that-is-long-enough"


def measure():
    """The target has a process of its own, so that it shares no interpreter with either client."""
    with subprocess.Popen([sys.executable, "-m", "benchmarks.gateway"], stdout=subprocess.PIPE, text=True) as target:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                yield asyncio.run(compare(f"http://127.0.0.1:{int(target.stdout.readline())}", Path(scratch)))
        finally:
            target.terminate()


async def compare(url, folder):
    """The two take turns, each over one kept connection. No argument repeats, so that no cache can help."""
    import httpx2

    from agent_reach import ReachCenter
    from agent_reach.contracts.envelope import Envelope
    from agent_reach.contracts.scope import Scope

    write_project(url, folder)
    async with ReachCenter.from_project(folder) as center, httpx2.AsyncClient() as client:
        services = center.runtime.runner.services
        [offer], scope = services.registry().offers, Scope(lambda *event: None, None, None)

        async def bare(customer):
            response = await client.get(f"{url}/customers/{customer}", headers={"Authorization": f"Bearer {TOKEN}"})
            return response.json()["data"]

        async def ours(customer):
            ids = dict.fromkeys(("message_id", "trace_id", "idempotency_key"), customer)
            route = {"context_id": "bench", "source_agent_id": "bench", "target_agent_id": "crm", "skill": "balance"}
            envelope = Envelope(**ids, **route, payload={"customer_id": customer}, ttl=60)
            reply = await services.dispatcher.call(offer, envelope, scope)
            assert reply.status == "ok", reply.message
            return reply.output

        seconds = {ours: [], bare: []}
        for number in range(WARM_UP + ROUNDS):
            for call in (ours, bare) if number % 2 else (bare, ours):
                started = time.perf_counter()
                output = await call(f"C{number}")
                seconds[call].append(time.perf_counter() - started)
                assert output["customer_id"] == f"C{number}"
    return ratio(
        "gateway call / bare httpx2 call, 5 ms target", *(seconds[call][WARM_UP:] for call in (ours, bare)), 1.3
    )


def write_project(url, folder):
    credential = {"token_url": f"{url}/token", "client_id": "bench", "client_secret": "secret"}
    files = {
        "config/settings.json": {"credentials": {"crm": credential}},
        "agents/crm.json": {"agent_id": "crm", "tools": ["balance"]},
        "config/tools/balance.json": {
            "tool_id": "balance",
            "tool_type": "api",
            "endpoint": url + "/customers/{customer_id}",
            "auth": {"type": "oauth2", "credential": "crm"},
            "response": {"success": {"code": 0}, "data": "data"},
            "input_schema": {"customer_id": "string"},
            "output_schema": {
                "customer_id": "string",
                "balance": {"type": "number", "normalizers": ["empty_to_zero", "string_to_number"]},
            },
        },
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))


class Target(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # the head and the body leave together

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": TOKEN, "expires_in": 3600})

    def do_GET(self):
        time.sleep(TARGET_S)
        self.answer({"code": 0, "data": {"customer_id": self.path.rpartition("/")[2], "balance": "1280.50"}})

    def answer(self, content):
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", 0), Target) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
