import json

import pytest

from agent_reach.project.loader import load_project


class Callable:
    def __init__(self, node):
        self.node, self.skill = node, node.skills[0]

    async def __call__(self, **arguments):
        context = {"skill": "probe", "idempotency_key": "key-1"}
        return await self.node.handler(context, {"user_input": "the request", **arguments})


@pytest.fixture
async def make_tool(tmp_path):
    """A tool called `probe`, loaded from files as a user's would be."""
    projects = []

    async def make(settings, **fields):
        files = {
            "config/settings.json": settings,
            "config/tools/probe.json": {"tool_id": "probe", **fields},
            "agents/agent.json": {"agent_id": "agent", "tools": ["probe"]},
        }
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        projects.append(load_project(tmp_path))
        return Callable((await projects[-1].agents())[0])

    yield make
    for project in projects:
        await project.close()
