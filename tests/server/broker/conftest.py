import asyncio
from contextlib import AsyncExitStack, suppress
from uuid import uuid4

import aio_pika
import pytest

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.node.broker import BrokerNode
from tests.node.wire import until

CRATE = {"crate": "string"}
SKILLS = [
    Skill(name="look", description="Look a crate up", effect="read", cache_s=0),
    Skill(name="ship", description="Ship a crate", effect="write"),
    Skill(name="label", description="Label a crate", effect="write", idempotent=True),
    Skill(name="weigh", description="Weigh a crate", effect="read", cache_s=0, input_schema=CRATE, shard_by="crate"),
]


class Yard:
    """A project's corner of the broker."""

    def __init__(self, url, start_server, stack):
        self.url, self.prefix, self._start_server, self._stack = url, uuid4().hex, start_server, stack

    async def serve(self, nodes=None, **options):
        settings = {"drain_s": 0, "broker": {"url": self.url, "prefix": self.prefix}, "nodes": nodes or {}}
        center = ReachCenter(**{"approval": "never", "policy": {"backoff_ms": 0}} | options)
        self.running = await self._start_server(center, settings)
        self.center, self.token = center, await self.running.token("depot", "node")
        return self.running

    @property
    def replicas(self):
        return self.running.server.door.replicas.get("depot", 0)

    def node(self, handler, timeout_ms=60_000, options="", more=(), **how):
        agent = AgentNode(agent_id="depot", skills=[*SKILLS, *more], handler=handler, timeout_ms=timeout_ms)
        return BrokerNode(agent, self.url + options, self.token, prefix=self.prefix, **how)

    def start(self, work):
        async def end():
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

        task = asyncio.create_task(work)
        self._stack.push_async_callback(end)
        return task

    async def join(self, handler, **options):
        before, task = self.replicas, self.start(self.node(handler, **options).run())
        await until(lambda: self.replicas > before or task.done())
        assert not task.done(), task.result()
        return task

    def run(self, skill, **params):
        return asyncio.create_task(self.center.run({"steps": [{"step_id": 1, "skill": skill, "params": params}]}))

    async def channel(self):
        return await (await self._stack.enter_async_context(await aio_pika.connect(self.url))).channel()

    async def tap(self, exchange, *, repeats=0):
        """What passes through it. Each message is also published again, so many times."""
        seen, self._channel = [], await self.channel()

        async def take(message):
            if "copy" not in message.headers:
                seen.append(message)
                for _ in range(repeats):
                    await self.repeat(message)

        queue = await self._channel.declare_queue(exclusive=True)
        await queue.bind(f"{self.prefix}.{exchange}", "#")
        await queue.consume(take, no_ack=True)
        return seen

    async def repeat(self, message, body=None):
        copy = aio_pika.Message(body or message.body, headers=message.headers | {"copy": 1}, reply_to=message.reply_to)
        await (await self._channel.get_exchange(message.exchange, ensure=False)).publish(copy, message.routing_key)


@pytest.fixture
async def yard(rabbitmq_server, start_server):
    async with AsyncExitStack() as stack:
        yield Yard(rabbitmq_server.url, start_server, stack)
