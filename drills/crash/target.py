"""The outside system. It outlives every worker, and records each effect."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from random import Random

from drills.crash.plans import value_of


class Target:
    def __init__(self, seed):
        self.ledger = Counter()
        self.inputs = []
        self.resent = 0
        self._keys = set()
        self._random = Random(seed)

    async def serve(self, reader, writer):
        with suppress(ConnectionError, ValueError):
            call = json.loads(await reader.readline())
            place = call["run"], call["step"]
            self.inputs.append((*place, call["inputs"]))
            await asyncio.sleep(self._random.uniform(0, 0.03))
            if call["skill"] == "put" and call["key"] in self._keys:
                self.resent += 1
            elif call["skill"] != "look":
                self._keys.add(call["key"])
                self.ledger[place] += 1
            await asyncio.sleep(self._random.uniform(0, 0.03))
            writer.write(json.dumps({"value": value_of(*place, call["inputs"])}).encode() + b"\n")
            await writer.drain()
        writer.close()
