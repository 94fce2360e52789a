"""The outside system: a process that no fault reaches, with a ledger of every call. It speaks lines of JSON."""

import asyncio
import json
import sys
from contextlib import suppress
from dataclasses import asdict
from random import Random
from time import monotonic

from drills.fire.evidence import Call, value_of
from drills.servers.process import StandIn


class Target(StandIn):
    async def hold(self, numbers):
        """These requests' calls get no reply until the next `hold` that leaves them out."""
        await self._ask(do="hold", numbers=list(numbers))

    async def calls(self, numbers=None):
        return [Call(**call) for call in await self._ask(do="calls", numbers=numbers and list(numbers))]

    async def _ask(self, **question):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        try:
            writer.write(json.dumps(question).encode() + b"\n")
            return json.loads(await reader.read())
        finally:
            writer.close()


class _Ledger:
    def __init__(self):
        self._calls, self._keys, self._held = [], set(), set()
        self._released, self._random = asyncio.Condition(), Random(0)

    async def serve(self, reader, writer):
        with suppress(ConnectionError, json.JSONDecodeError):  # its caller was killed
            question = json.loads(await reader.readline())
            do = {"call": self.call, "hold": self.hold, "calls": self.calls}[question.pop("do")]
            writer.write(json.dumps(await do(**question)).encode() + b"\n")
            await writer.drain()
        writer.close()

    async def call(self, number, skill, key, caller):
        """A `put` takes effect once for each key, and a `post` whenever it comes, whatever becomes of its caller."""
        has_effect = skill.endswith("_post") or (skill.endswith("_put") and key not in self._keys)
        self._keys.add(key)
        self._calls.append(call := Call(number, skill, caller, came=monotonic(), has_effect=has_effect))
        await asyncio.sleep(self._random.uniform(0, 0.03))
        async with self._released:
            await self._released.wait_for(lambda: number not in self._held)
        call.answered = monotonic()
        return {"value": value_of(number, skill)}

    async def hold(self, numbers):
        async with self._released:
            self._held = set(numbers)
            self._released.notify_all()

    async def calls(self, numbers):
        return [asdict(call) for call in self._calls if numbers is None or call.number in numbers]


async def _serve(port):
    async with await asyncio.start_server(_Ledger().serve, "127.0.0.1", port, backlog=1024) as server:
        await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
