"""Members as services of a Consul agent."""

import logging
import random
import re
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2

from agent_reach.contracts.cluster import ConsulSettings, shown
from agent_reach.discovery import Member
from agent_reach.discovery.static import Static
from agent_reach.errors import ConfigError

_WAIT_S = 3
_MISSED_CHECKS = 3
_FORGOTTEN_AFTER = "10m"
"""Of failing its check. That removes a member that was killed."""
_FAULTS = (httpx2.HTTPError, ValueError, LookupError, TypeError)
_log = logging.getLogger("agent_reach")


class Consul:
    """`static` are addresses to try after those that Consul gives, or last gave."""

    def __init__(self, settings: ConsulSettings, static: Iterable[str] = ()) -> None:
        token = settings.token.get_secret_value().strip() if settings.token else ""
        if not re.fullmatch(r"[!-~]*", token):
            raise ConfigError("Consul's token holds a space or a character that is not ASCII. Copy it again.")
        self._settings, self._static = settings, Static(static)
        self._known: list[str] = []
        self._registered: set[str] = set()
        self._failing: set[str] = set()
        self._client = httpx2.Client(
            base_url=f"{settings.url.rstrip('/')}/v1/",
            headers={"X-Consul-Token": token} if token else {},
            timeout=_WAIT_S,
            verify=ssl.create_default_context(),
            trust_env=False,
        )

    def register(self, member: Member, is_well: bool = True) -> None:
        with self._attempt("register"):
            name = quote(member.id, safe="")
            # Not each time, since that starts its check afresh.
            if member.id not in self._registered or not self._client.get(f"agent/service/{name}").is_success:
                self._send("PUT", "agent/service/register", self._service(member))
                self._registered.add(member.id)
            if member.url is None:
                verdict = {"Status": "passing"} if is_well else {"Status": "critical", "Output": "not connected"}
                self._send("PUT", f"agent/check/update/service:{name}", verdict)

    def deregister(self, member: Member) -> None:
        if member.id in self._registered:
            self._registered.discard(member.id)
            with self._attempt("deregister"):
                self._send("PUT", f"agent/service/deregister/{quote(member.id, safe='')}")

    def servers(self) -> list[str]:
        with self._attempt("find"):
            # A Consul that has just restarted knows nobody yet.
            self._known = self._listed() or self._known
        known = self._known
        return Static([*random.sample(known, len(known)), *self._static.servers()]).servers()

    def fault(self) -> str | None:
        """Why it cannot be asked for the servers, if it cannot."""
        try:
            self._listed()
        except _FAULTS as error:
            return _fault(error)
        return None

    def close(self) -> None:
        self._client.close()

    def _listed(self) -> list[str]:
        # `stale` lets any of Consul's servers answer, even while they have no leader.
        entries = self._send("GET", f"health/service/{self._settings.service}?passing&stale").json()
        return [_url_of(entry) for entry in entries]

    def _service(self, member: Member) -> dict[str, Any]:
        check_s, name = self._settings.check_s, self._settings.service
        check = {"DeregisterCriticalServiceAfter": _FORGOTTEN_AFTER}
        if member.url is None:  # a node listens on no port, so it reports on itself
            check |= {"TTL": f"{max(check_s * _MISSED_CHECKS, 1):f}s"}
            return {"ID": member.id, "Name": f"{name}-node", "Tags": [member.agent_id], "Check": check}
        check |= {"HTTP": f"{member.url}/readyz", "Interval": f"{check_s:f}s", "Timeout": f"{max(check_s, _WAIT_S):f}s"}
        parts = urlsplit(member.url)
        place = {"Address": parts.hostname, "Port": parts.port or (443 if parts.scheme == "https" else 80)}
        return {"ID": member.id, "Name": name, **place, "Meta": {"url": member.url}, "Check": check}

    def _send(self, method: str, path: str, body: object = None) -> httpx2.Response:
        return self._client.request(method, path, json=body).raise_for_status()

    @contextmanager
    def _attempt(self, task: str) -> Iterator[None]:
        """An outage gets one line when it begins, and one when it ends."""
        place = shown(self._settings.url)
        try:
            yield
        except _FAULTS as error:
            if not self._failing:
                _log.warning("Consul at %s %s. Going on without it, and trying again.", place, _fault(error))
            self._failing.add(task)
        else:
            if task in self._failing:
                self._failing.discard(task)
                if not self._failing:
                    _log.info("Consul at %s answers again.", place)


def _url_of(entry: dict[str, Any]) -> str:
    """A server that something else registered, such as an orchestrator, has only an address and a port."""
    service = entry["Service"]
    host = service["Address"] or entry["Node"]["Address"]
    url = (service.get("Meta") or {}).get("url") or f"http://{f'[{host}]' if ':' in host else host}:{service['Port']}"
    return str(url)


def _fault(error: Exception) -> str:
    if isinstance(error, httpx2.HTTPStatusError):
        remedy = "; check its token" if error.response.status_code == HTTPStatus.FORBIDDEN else ""
        return f"answered HTTP {error.response.status_code} {' '.join(error.response.text[:100].split())}{remedy}"
    if isinstance(error, httpx2.HTTPError):
        return f"cannot be reached ({str(error) or type(error).__name__})"
    return "gave an answer that is not Consul's; check its address"
