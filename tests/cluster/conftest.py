import asyncio
import json
import sys
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from agent_reach import ReachCenter
from tests.cluster import member


@dataclass
class Cluster:
    folder: Path
    options: dict
    stack: AsyncExitStack
    members: list = field(default_factory=list)

    async def center(self, who="here", **options):
        center = ReachCenter(**self.options | options)
        await center.register(member.agent(self.folder, who))
        return await self.stack.enter_async_context(center)

    async def process(self, **options):
        command = [sys.executable, member.__file__, self.folder, json.dumps(self.options | options)]
        self.members.append(process := await asyncio.create_subprocess_exec(*command, stdin=-1, stdout=-1))
        assert await process.stdout.readline() == b"started\n"
        return process

    async def submit(self, process, plan):
        process.stdin.write(json.dumps(plan).encode() + b"\n")
        return (await process.stdout.readline()).decode().strip()

    def ledger(self, skill=None):
        path = self.folder / "ledger"
        lines = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [line for line in lines if skill in (None, line["skill"])]

    def open(self, gate):
        (self.folder / gate).touch()


@pytest.fixture
async def cluster(store_url, tmp_path):
    async with AsyncExitStack() as stack:
        made = Cluster(tmp_path, {"store_url": store_url, "approval": "never", "cluster": {"takeover_s": 3}}, stack)
        yield made
        for process in made.members:
            if process.returncode is None:
                process.kill()
                await process.wait()
