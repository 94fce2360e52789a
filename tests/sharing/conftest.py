import asyncio
from contextlib import AsyncExitStack, contextmanager
from uuid import uuid4

import pytest
import redis

from agent_reach import ReachCenter


@pytest.fixture
def prefix():
    return uuid4().hex


@pytest.fixture
def redis_url(redis_server, prefix):
    return f"{redis_server.url}?prefix={prefix}"


@pytest.fixture
def client(redis_server):
    with redis.Redis.from_url(redis_server.url, decode_responses=True) as connected:
        yield connected


@pytest.fixture
async def start(tmp_path, redis_url):
    """Each center stands for a server of one project."""
    async with AsyncExitStack() as stack:
        given = {"data_dir": tmp_path, "context_store_url": redis_url, "approval": "never"}
        yield lambda **settings: stack.enter_async_context(ReachCenter(**given | settings))


@pytest.fixture
def outage(redis_server):
    @contextmanager
    def away():
        redis_server.stop()
        try:
            yield
        finally:
            redis_server.start()

    return away


@pytest.fixture
def until():
    async def wait(condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.02)

    return wait
