"""One end of a node's connection, spoken by hand. Every frame that arrives is checked against the published schemas."""

import asyncio
import json
from pathlib import Path

import jsonschema_rs

ROOT = Path(__file__).parents[2]
SCHEMAS = {
    side: jsonschema_rs.validator_for(json.loads((ROOT / f"docs/protocol/from-{side}.json").read_text()))
    for side in ("node", "server")
}
PATIENCE_S = 60


class Wire:
    def __init__(self, socket, peer):
        self.socket, self._schema = socket, SCHEMAS[peer]

    async def send(self, kind, **keys):
        await self.socket.send(json.dumps({"type": kind, **keys}))

    async def expect(self, kind):
        async with asyncio.timeout(PATIENCE_S):
            while True:
                self._schema.validate(frame := json.loads(await self.socket.recv()))
                if frame["type"] == kind or frame["type"] not in ("heartbeat", "alive"):
                    assert frame["type"] == kind, frame
                    return frame

    async def reply(self, call, status="ok", **keys):
        await self.send("reply", message_id=call["envelope"]["message_id"], reply={"status": status, **keys})

    def cut(self):
        self.socket.transport.abort()


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.01)
