"""The hosts that a browser tool may reach."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

_ENTRY = re.compile(r"((?:\*\.)?[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\])(?::(\d{1,5}))?")
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}

Address = tuple[str, int]


@dataclass(frozen=True)
class Hosts:
    listed: tuple[Address, ...]

    @classmethod
    def parse(cls, entries: Iterable[str]) -> Self:
        """Raises `ValueError`. An entry with no port stands for 80 and 443."""
        listed: list[Address] = []
        for number, entry in enumerate(entries, 1):
            if not (found := _ENTRY.fullmatch(entry.strip().lower())) or not 0 < int(found[2] or 80) < 2**16:
                raise ValueError(
                    f"entry {number} is not a host; write it as crm.example.com, crm.example.com:8443 or *.example.com"
                )
            listed += [(_ascii(found[1].strip("[]")), port) for port in ([int(found[2])] if found[2] else [80, 443])]
        return cls(tuple(listed))

    def allows(self, address: Address) -> bool:
        host, port = address
        return any(
            port == its_port and (host.endswith(name[1:]) if name.startswith("*.") else host == name)
            for name, its_port in self.listed
        )


def address_of(url: str) -> Address | None:
    """`None` for a URL that names no server, such as `about:blank` or `data:…`."""
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        return None
    return _ascii(parts.hostname), parts.port or _PORTS[parts.scheme]


def shown(address: Address) -> str:
    """As it would be listed."""
    host, port = address
    host = f"[{host}]" if ":" in host else host
    return host if port in (80, 443) else f"{host}:{port}"


def _ascii(host: str) -> str:
    return host if host.isascii() else host.encode("idna").decode()
