"""Sending the requests: at full speed between faults, at a trickle during one, and in volleys for it to hit."""

import asyncio
from contextlib import asynccontextmanager, suppress
from time import monotonic

from drills.fire.client import RefusedError, body_of
from drills.fire.workload import AGENTS, Workload

_AT_ONCE = 8
_AIMED = ("idempotent write", "other write", "two writes", "remember")


class Traffic:
    def __init__(self, client, target, seed):
        self.client, self.target = client, target
        self.requests, self._held = [], []
        self._mixed, self._probes, self._tasks = Workload(seed, 10_100), Workload(seed, 80_000), []

    def start(self, requests, worker=None):
        async def in_turn():
            for request in requests:
                await self.client.see_through(request, worker)
                if any(result["status"] != "done" for result in request.results.values()):
                    for later in requests[requests.index(request) + 1 :]:  # there is nothing to follow up
                        later.kind, later.text = "read", request.text.replace(str(request.number), str(later.number))

        self.requests += requests
        self._tasks.append(task := asyncio.create_task(in_turn()))
        return task

    def _draw(self, total):
        return self._mixed.draw()[: total - len(self.requests)]

    async def rush(self, total):
        """Until that many have been sent in all. The last are left in flight."""
        room = asyncio.Semaphore(_AT_ONCE)
        while len(self.requests) < total:
            await room.acquire()
            self.start(self._draw(total)).add_done_callback(lambda _: room.release())

    @asynccontextmanager
    async def trickling(self, total, pause_s):
        async def trickle():
            while len(self.requests) < total:
                self.start(self._draw(total))
                await asyncio.sleep(pause_s)

        task = asyncio.create_task(trickle())
        try:
            yield
        finally:
            task.cancel()

    async def volley(self, agents, worker=None, kinds=_AIMED):
        """Those kinds for each agent. Once the target holds their calls, it gives all that are held."""
        requests = [self._mixed.make(kind, name) for name in agents for kind in kinds]
        numbers = self._held = [*self._held, *(request.number for request in requests)]
        await self.target.hold(numbers)
        for request in requests:
            request.background = False
            self.start([request], worker)

        async def are_held():
            return {call.number for call in await self.target.calls(numbers)} == set(numbers)

        await within(15, are_held)
        return await self.target.calls(numbers)

    async def release(self):
        self._held = []
        await self.target.hold([])

    async def is_in_service(self, servers=None):
        """Whether each server, by default those in rotation, answers a read by each agent. These are not counted."""

        async def is_done(server, agent):
            probe = self._probes.make("read", agent)
            with suppress(RefusedError):
                result = await self.client.send(server, "POST", "runs", json=body_of(probe), timeout=5)
                return bool(result) and result["status"] == "done"

        return all(
            await asyncio.gather(
                *(is_done(name, agent) for name in servers or self.client.rotation for agent in AGENTS)
            )
        )

    async def finish(self):
        await asyncio.gather(*self._tasks)


async def within(seconds, condition):
    """Whether it came true in time."""
    gives_up = monotonic() + seconds
    while not await condition():
        if monotonic() > gives_up:
            return False
        await asyncio.sleep(0.25)
    return True
