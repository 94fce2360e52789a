"""A URL template, filled so that every argument stays text."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any, Self
from urllib.parse import SplitResult, parse_qsl, quote, unquote_plus, urlencode, urljoin, urlsplit

from agent_reach.gateway.tool import ToolError

PARAMETER = re.compile(r"\{([^{}/]+)\}")
KEY_LIKE_CHARS = 12


@dataclass(frozen=True)
class Endpoint:
    origin: str
    path: str
    query: str

    @classmethod
    def parse(cls, template: str) -> Self:
        """Raises `ValueError`, which never repeats the URL: a key may be in it."""
        parts = urlsplit(template.strip())
        if "{" in parts.netloc:
            raise ValueError("an argument may not choose the host: keep {parameters} in the path, or use ${VAR}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("write a full URL, such as https://crm.example.com/customers/{customer_id}")
        if "@" in parts.netloc:
            raise ValueError("move the user and password to `credentials`, and name them with `auth` of type basic")
        if parts.port == 0:
            raise ValueError("the port must be from 1 to 65535")
        if re.search("[{}]", PARAMETER.sub("", parts.path + parts.query)):
            raise ValueError("a brace is not matched: write a parameter as {name}")
        return cls(f"{parts.scheme}://{parts.netloc}", parts.path or "/", parts.query)

    @classmethod
    def fixed(cls, url: str) -> Self:
        """One that no argument will fill. Raises `ValueError`."""
        if (endpoint := cls.parse(url)).parameters:
            raise ValueError(f"{{{endpoint.parameters[0]}}} has no value; write it out, or use ${{VAR}}")
        return endpoint

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(PARAMETER.findall(f"{self.path}?{self.query}")))

    @property
    def keys(self) -> list[str]:
        """A long fixed value in the query is most likely a key, and servers quote the URL in their errors."""
        written = [pair.partition("=")[2] for pair in self.query.split("&") if "{" not in pair]
        return [form for text in written if len(text) >= KEY_LIKE_CHARS for form in (text, unquote_plus(text))]

    def url(self, arguments: Mapping[str, Any], query: Mapping[str, Any]) -> str:
        """`arguments` fill the template, and `query` is added to it."""
        if self.query and (fixed := query.keys() & dict(parse_qsl(self.query, keep_blank_values=True)).keys()):
            raise ToolError(f"the endpoint already sets {min(fixed)!r}, so no argument may", fault="request")
        path = "/".join(_segment(part, arguments) if "{" in part else part for part in self.path.split("/"))
        queries = filter(None, (_fill(self.query, arguments), encoded(query)))
        return f"{self.origin}{path}?{'&'.join(queries)}".removesuffix("?")

    def linked(self, link: str, base: str, query: Mapping[str, str]) -> str | None:
        """The URL of a link on the page at `base`, with `query` in it; `None` unless it is at this origin."""
        try:
            parts = urlsplit(urljoin(base, link))
            if "@" in parts.netloc or _origin(parts) != _origin(urlsplit(self.origin)):
                return None
        except ValueError:
            return None
        given = dict(parse_qsl(parts.query))
        queries = filter(None, (parts.query, encoded({key: item for key, item in query.items() if key not in given})))
        return f"{self.origin}{parts.path or '/'}?{'&'.join(queries)}".removesuffix("?")


def in_the_clear(url: str) -> bool:
    """Whether a request to it crosses a network unencrypted."""
    parts = urlsplit(url)
    return parts.scheme == "http" and not is_loopback(parts.hostname or "")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _origin(parts: SplitResult) -> tuple[str, str | None, int]:
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)


def encoded(values: Mapping[str, Any]) -> str:
    """A query or a form. A list repeats its name, and null is left out."""
    pairs = [
        (name, as_text(item))
        for name, value in values.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    return urlencode(pairs, quote_via=quote)


def _segment(template: str, arguments: Mapping[str, Any]) -> str:
    for name in PARAMETER.findall(template):
        if arguments[name] in (None, "", []):  # /orders/ is another resource than /orders/{id}
            raise ToolError(f"invalid arguments: {name} is part of the path, and may not be empty", fault="request")
    filled = _fill(template, arguments)
    return filled.replace(".", "%2E") if filled != template and filled in (".", "..") else filled


def _fill(template: str, arguments: Mapping[str, Any]) -> str:
    def quoted(found: re.Match[str]) -> str:
        value = arguments[found[1]]
        return ",".join(quote(as_text(item), safe="") for item in (value if isinstance(value, list) else [value]))

    return PARAMETER.sub(quoted, template)


def joined(value: Any, separator: str) -> str:
    return separator.join(map(as_text, value if isinstance(value, list) else [value]))


def as_text(value: Any) -> str:
    return str(value) if isinstance(value, str) or type(value) is int else json.dumps(value, ensure_ascii=False)
