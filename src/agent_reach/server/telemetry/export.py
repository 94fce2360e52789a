"""Whether spans are exported, and which of a run's are due."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from agent_reach import extras
from agent_reach.contracts.run import Run
from agent_reach.contracts.telemetry import TelemetrySettings
from agent_reach.errors import StoreError
from agent_reach.events import Entry
from agent_reach.gateway.toolbox import tool_of
from agent_reach.server.door import Door
from agent_reach.server.telemetry.spans import Outlook, stretches_of
from agent_reach.store.exports import ExportStore
from agent_reach.threads import detached

if TYPE_CHECKING:
    from agent_reach.server.telemetry.otlp import Otlp

_POLL_S = 5
_CLOSING_S = 5
_log = logging.getLogger("agent_reach.server")


@asynccontextmanager
async def exporting(door: Door) -> AsyncIterator[None]:
    settings = door.settings.telemetry
    if not _is_wanted(settings, os.environ) or (otlp := _connected(settings)) is None:
        yield
        return
    export, hooks = _Export(door, otlp), door.runtime.runs.after_commit
    hooks.append(export.note)
    following = asyncio.create_task(export.follow())
    try:
        yield
    finally:
        hooks.remove(export.note)
        export.closing = True
        export.wanted.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(following, _CLOSING_S)
        with suppress(TimeoutError):
            await asyncio.wait_for(detached(otlp.close), _CLOSING_S)


def _is_wanted(settings: TelemetrySettings, variables: Mapping[str, str]) -> bool:
    if variables.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return False
    if settings.otlp_endpoint:
        return True
    endpoint, protocol = (
        variables.get(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or variables.get(f"OTEL_EXPORTER_OTLP_{name}")
        for name in ("ENDPOINT", "PROTOCOL")
    )
    if not endpoint or "otlp" not in (variables.get("OTEL_TRACES_EXPORTER") or "otlp"):
        return False
    if protocol == "grpc":
        _log.warning("No spans are exported: gRPC is not supported. Set `server.telemetry.otlp_endpoint` for HTTP.")
    return protocol != "grpc"


def _connected(settings: TelemetrySettings) -> "Otlp | None":
    if settings.otlp_endpoint:
        extras.require("otel", "server.telemetry.otlp_endpoint")
    elif lack := extras.lacking("otel"):
        _log.warning("No spans are exported: %s.", lack)  # the variables may be meant for other programs
        return None
    from agent_reach.server.telemetry.otlp import Otlp

    return Otlp(settings)


class _Export:
    def __init__(self, door: Door, otlp: "Otlp") -> None:
        self._otlp, self._store = otlp, ExportStore(door.runtime.database)
        self._services = services = door.runtime.services
        providers = {served.model.name: str(served.endpoint.provider) for served in services.models.tiers.values()}
        asked = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower()
        content = door.settings.telemetry.content or asked in ("true", "span_only", "span_and_event")
        self._outlook = Outlook(self._is_tool, providers, content)
        self._due: set[str] = set()
        self.wanted, self.closing = asyncio.Event(), False

    def note(self, run: Run, entries: Sequence[Entry]) -> None:
        kinds = {entry.kind for entry in entries}
        if {"request", "result"} <= kinds and not run.waits_for:
            self._send(entries, 0)  # all of it, so the store is not needed
        elif kinds & {"request", "result"}:
            self._due.add(run.run_id)
            self.wanted.set()

    async def follow(self) -> None:
        """Also finds the runs that another process has ended, or that ended while the server was down."""
        while True:
            self.wanted.clear()
            is_last = self.closing
            try:
                due, self._due = self._due | set(await self._store.moved_on()), set()
                await asyncio.gather(*map(self._catch_up, due))
            except StoreError as error:
                _log.debug("The runs to export could not be read this time: %s", error)
            if is_last:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self.wanted.wait(), _POLL_S)

    async def _catch_up(self, run_id: str) -> None:
        try:
            self._send(*await self._store.take(run_id))
        except StoreError:
            self._due.add(run_id)
        except Exception:  # one run's trace must not end the export of the others
            _log.exception("The spans of run %s could not be made", run_id)

    def _send(self, entries: Sequence[Entry], taken: int) -> None:
        stretches = stretches_of(entries, self._outlook)
        if spans := [span for stretch in stretches[taken:] for span in stretch]:
            self._otlp.send(entries[0].trace_id, stretches[0][0], spans)

    def _is_tool(self, agent_id: str, skill: str) -> bool:
        registry = self._services.registry()
        is_there = any(offer.agent_id == agent_id for offer in registry.named(skill))
        return is_there and tool_of(registry.agent(agent_id), skill) is not None
