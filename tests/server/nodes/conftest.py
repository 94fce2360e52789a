import asyncio
import os
import subprocess
from contextlib import AsyncExitStack, ExitStack

import pytest
from websockets.asyncio.client import connect

from agent_reach import ReachCenter
from tests.node.wire import Wire

SKILLS = [
    {"name": "look", "description": "Look a crate up", "effect": "read", "cache_s": 0},
    {"name": "ship", "description": "Ship a crate", "effect": "write", "input_schema": {"crate": "string"}},
    {"name": "label", "description": "Label a crate", "effect": "write", "idempotent": True},
    {"name": "ponder", "description": "Ponder a crate"},
]


class Depot:
    """A running server, and nodes of the agent `depot` that a test speaks for."""

    def __init__(self, running, stack):
        self.running, self.center, self.replicas = running, running.center, running.server.door.replicas
        self._stack = stack

    @staticmethod
    def manifest(**changes):
        return {"agent_id": "depot", "skills": SKILLS} | changes

    async def dial(self, token=None, holder="depot"):
        headers = {"Authorization": f"Bearer {token or await self.running.token(holder, 'node')}"}
        url = f"ws{self.running.url.removeprefix('http')}/v1/nodes"
        socket = await self._stack.enter_async_context(connect(url, additional_headers=headers, proxy=None))
        return Wire(socket, "server")

    async def greet(self, token=None, **changes):
        wire = await self.dial(token, changes.get("agent_id", "depot"))
        await wire.send("hello", protocol_version=1, manifest=self.manifest(**changes))
        return wire

    async def join(self, token=None, **changes):
        wire = await self.greet(token, **changes)
        await wire.expect("welcome")
        return wire

    def run(self, skill, agent_id="depot", user=None, **params):
        plan = {"steps": [{"step_id": 1, "skill": skill, "agent_id": agent_id, "params": params}]}
        return asyncio.create_task(self.center.run(plan, user=user))


@pytest.fixture
async def open_depot(start_server):
    async with AsyncExitStack() as stack:

        async def start(nodes=None, **options):
            center = ReachCenter(**{"approval": "never", "policy": {"backoff_ms": 0}} | options)
            return Depot(await start_server(center, {"drain_s": 0, "nodes": nodes or {}}), stack)

        yield start


@pytest.fixture
async def depot(open_depot):
    return await open_depot()


@pytest.fixture
def spawn():
    with ExitStack() as stack:

        def start(*command, token, **options):
            process = subprocess.Popen(command, env=os.environ | {"REACH_NODE_TOKEN": token}, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start
