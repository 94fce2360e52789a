"""Another server. It is dialled for as long as the store says that it holds nodes."""

import asyncio
import logging
from collections.abc import Callable
from urllib.parse import urlsplit

from pydantic import ValidationError
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from agent_reach.server.door import Door
from agent_reach.server.nodes.reading import BreachError
from agent_reach.server.peers.frames import PATH
from agent_reach.server.peers.line import Line
from agent_reach.store.peers import Address

_BEAT_S = 1
_DIALLING_S = 5
_log = logging.getLogger("agent_reach")


class Peer:
    def __init__(self, door: Door, address: Address, on_change: Callable[[], None]) -> None:
        self._address, self._on_change = address, on_change
        self._frame_bytes, self._silence_s = door.settings.nodes.frame_bytes, door.center.settings.cluster.takeover_s
        self._is_reported = False
        self.line: Line | None = None
        self.tried = asyncio.Event()
        """Set once it has answered, or failed to."""
        self.task = asyncio.create_task(self._keep_dialling())

    async def _keep_dialling(self) -> None:
        while True:
            try:
                await self._converse()
            except (OSError, WebSocketException, ValidationError, BreachError) as error:
                if not self._is_reported:
                    why = "its frames cannot be read" if isinstance(error, ValidationError) else repr(error)
                    place = urlsplit(self._address.url).netloc.rpartition("@")[2]
                    _log.warning(
                        "The nodes of the server at %s are out of reach: %s. If it is up, check its %s.",
                        *(place, why, "`server.advertise_url`"),
                    )
                self._is_reported = True
            self.tried.set()
            await asyncio.sleep(_BEAT_S)

    async def _converse(self) -> None:
        socket = await connect(
            f"ws{self._address.url.removeprefix('http')}{PATH}",
            additional_headers={"Authorization": f"Bearer {self._address.secret}"},
            open_timeout=_DIALLING_S,
            proxy=None,
            compression=None,
            ping_interval=None,
            max_size=None,  # that server holds its nodes to the limit
        )
        line = self.line = Line(socket, self._frame_bytes, self._on_change)
        tasks = [asyncio.create_task(line.read()), asyncio.create_task(self._beat(line))]
        try:
            ended = (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]
            if faults := [fault for task in ended if (fault := task.exception())]:
                raise faults[0]
        finally:
            for task in tasks:
                task.cancel()
            self.line = None
            line.cut()

    async def _beat(self, line: Line) -> None:
        while await line.roll(self._silence_s):
            self._is_reported = False
            self.tried.set()
            await asyncio.sleep(min(_BEAT_S, self._silence_s / 5))
        raise TimeoutError(f"no answer for {self._silence_s:g} s")
