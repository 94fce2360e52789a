"""One JSON object to a line, masked, and with the ids of the run that it belongs to."""

import json
import logging
import os
import sys
import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from agent_reach.contracts.run import Run
from agent_reach.events import SERVING, Entry, Serving
from agent_reach.gateway.http.credentials import revealed
from agent_reach.masking import Masker
from agent_reach.server.access import VARIABLE
from agent_reach.server.door import Door
from agent_reach.server.telemetry.outlet import Outlet

_LONGEST = 16_000
_SHORTEST_SECRET = 8
_CHATTY = (
    *("httpx", "httpx2", "httpcore", "httpcore2", "urllib3", "uvicorn", "websockets", "sse_starlette"),
    *("mcp", "a2a", "alembic", "aiormq", "aio_pika"),
)
"""Below `warning` they log each request, with its URL, headers or frames."""
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_as_json = json.JSONEncoder(ensure_ascii=False, default=str, skipkeys=True).encode
_events, _log = logging.getLogger("agent_reach.events"), logging.getLogger("agent_reach.server")


def log_as_json(door: Door | None = None) -> None:
    """From now on every log line of the process is JSON, on standard output, and the first gives the version."""
    secrets = [os.environ.get(name, "").strip() for name in (VARIABLE, "REACH_LLM_API_KEY")]
    if door:
        oidc, llm = door.settings.oidc, door.center.settings.llm
        secrets += [revealed(oidc.client_secret if oidc else None), revealed(llm.api_key if llm else None)]
        secrets += map(revealed, door.settings.telemetry.otlp_headers.values())
    masker = Masker(door.center.settings.masking if door else None)
    handler = _JsonHandler(masker, [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET])
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    ours = version("agent-reach-runtime")
    _log.setLevel(logging.INFO)  # the version and the address, at any level
    _log.info("Agent-Reach %s", ours, extra={"version": ours})
    logging.root.setLevel(door.settings.telemetry.log_level.upper() if door else logging.INFO)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _traceback: _log.critical("The server failed", exc_info=error)
    threading.excepthook = lambda fault: _log.error("A thread failed", exc_info=fault.exc_value)


def log_events(_run: Run, entries: Sequence[Entry]) -> None:
    """Our own handler takes them directly: a `LogRecord` for each would cost more than its line."""
    ours = next((handler for handler in logging.root.handlers if isinstance(handler, _JsonHandler)), None)
    for entry in entries:
        is_trouble = entry.kind in ("warning", "alert") or entry.data.get("status") in ("failed", "unknown_outcome")
        level = logging.WARNING if is_trouble else logging.INFO
        if ours is None:
            _events.log(level, "%s in trace %s: %s", entry.kind, entry.trace_id, entry.data)
        elif _events.isEnabledFor(level):
            ours.emit_event(entry, "warning" if is_trouble else "info")


class _JsonHandler(logging.Handler):
    def __init__(self, masker: Masker, secrets: list[str]) -> None:
        super().__init__()
        self._masker, self._secrets = masker, [_as_json(secret)[1:-1] for secret in secrets]
        self._outlet = Outlet(sys.stdout.fileno(), self._loss)

    def emit(self, record: logging.LogRecord) -> None:
        head = _head(datetime.fromtimestamp(record.created, UTC), record.levelname.lower(), record.name, SERVING.get())
        try:
            said = {name: value for name, value in self._masked(record).items() if name not in head}
        except Exception as error:  # `handleError` would print the arguments unmasked
            place = f"{record.pathname}:{record.lineno}"
            said = {"message": f"The line logged at {place} cannot be written: {type(error).__name__}"}
        self._outlet.put(self._line(head | said))

    def emit_event(self, entry: Entry, level: str) -> None:
        said = {"message": entry.kind, "event": entry.kind, "data": entry.data}
        self._outlet.put(self._line(_head(entry.time, level, _events.name, entry) | said))

    def flush(self) -> None:
        self._outlet.flush()

    def _masked(self, record: logging.LogRecord) -> Any:
        extras = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        said = json.loads(_as_json(extras)) | {"message": record.getMessage()}
        if record.exc_info:
            said["exception"] = logging.Formatter().formatException(record.exc_info)
        if record.stack_info:
            said["stack"] = record.stack_info
        run = SERVING.get()
        return (self._masker.knowing(run.hidden()) if run else self._masker)(said)

    def _line(self, fields: dict[str, Any]) -> bytes:
        text = _as_json(fields)
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        if len(text) > _LONGEST:  # only now, or half of a secret could stay
            text = _as_json({name: _cut(value) for name, value in json.loads(text).items()})
        return f"{text}\n".encode(errors="replace")

    def _loss(self, count: int) -> bytes:
        said = {"message": f"{count} lines were dropped: the log was not read", "lost": count}
        return self._line(_head(datetime.now(UTC), "warning", _log.name, None) | said)


def _head(time: datetime, level: str, logger: str, run: Serving | Entry | None) -> dict[str, Any]:
    head = {"time": time.isoformat(timespec="microseconds"), "level": level, "logger": logger}
    return {**head, "trace_id": run.trace_id, "run_id": run.run_id, "step_id": run.step_id} if run else head


def _cut(value: Any, *, inner: bool = False) -> Any:
    """A traceback's point is at its end, so the middle goes."""
    if isinstance(value, dict) and not inner:
        return {name: _cut(item, inner=True) for name, item in value.items()}
    text, kept = value if isinstance(value, str) else _as_json(value), _LONGEST // 4
    return value if len(text) <= 2 * kept else f"{text[:kept]} … {text[-kept:]}"
