import json

import pytest

from agent_reach import ReachCenter
from agent_reach.contracts.envelope import Envelope
from agent_reach.contracts.scope import Scope


class Callable:
    """Sends an envelope straight to dispatch, so that the gateway's own checks are the first that it meets."""

    def __init__(self, center):
        self.center, self.skill, self.events = center, center.agents[0].skills[0], []

    async def __call__(self, **arguments):
        ids = dict.fromkeys(("message_id", "context_id", "trace_id", "source_agent_id"), "test")
        payload = {"user_input": "the request", **arguments}
        envelope = Envelope(
            **ids, target_agent_id="agent", skill="probe", payload=payload, ttl=60, idempotency_key="key-1", fresh=True
        )
        services, scope = self.center.runtime.runner.services, Scope(lambda *e: self.events.append(e), None, None)
        return await services.dispatcher.call(services.registry().offers[0], envelope, scope)


@pytest.fixture
async def make_tool(tmp_path):
    """A tool called `probe`, loaded from files as a user's would be."""
    centers = []

    async def make(settings, **fields):
        files = {
            "config/settings.json": {"policy": {"backoff_ms": 1}} | settings,
            "config/tools/probe.json": {"tool_id": "probe", **fields},
            "agents/agent.json": {"agent_id": "agent", "tools": ["probe"]},
        }
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        centers.append(ReachCenter.from_project(tmp_path))
        await centers[-1].start()
        return Callable(centers[-1])

    yield make
    for center in centers:
        await center.close()
