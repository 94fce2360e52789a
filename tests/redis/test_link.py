import asyncio
import time

from agent_reach.redis.link import Link


async def test_a_stall_of_our_own_loop_is_no_outage_of_redis(redis_server):
    link = await Link.open(redis_server.url)

    async def work():
        time.sleep(2.2)
        await asyncio.sleep(0.01)
        return await link.client.ping()

    assert await link.call(work)
    assert link.fault is None
    await link.close()
