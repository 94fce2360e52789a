"""Why a chat or embeddings server gave no reply, in one line that names the cause and holds no secret."""

import json
import re
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlsplit

from agent_reach.contracts.cluster import shown
from agent_reach.errors import ModelError
from agent_reach.policy.faults import of_status

_SAID_CHARS = 300
_SHORTEST_SECRET = 4
_BAD_KEY = re.compile(r"(invalid|incorrect|missing)\W+(x-)?api.?key|api.?key\W+(is )?(not valid|invalid)", re.I)
_NO_MODEL = re.compile(
    r"\bmodel\b.{0,120}(not found|not exist)|(unknown|invalid|no such) model|model_not_found|^model: ", re.I
)
_NO_CREDIT = re.compile(r"insufficient.balance|credit balance|arrearage", re.I)


@dataclass(frozen=True)
class Server:
    url: str = field(repr=False)
    model: str
    key: str = field(repr=False)
    url_setting: str
    key_setting: str

    @classmethod
    def at(cls, base_url: str, path: str, model: str, key: str, *, url_setting: str, key_setting: str) -> "Server":
        """Raises `ModelError`. A `base_url` that already ends in the path is taken as it is."""
        try:
            parts = urlsplit(base_url.strip())
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or not base_url.strip().isprintable():
            raise ModelError(f"{url_setting} is not a URL; write it as http://HOST:PORT/v1")
        if not re.fullmatch(r"[ -~]*", key := key.strip()):
            raise ModelError(f"the API key holds a character that no key has; copy it into {key_setting} again")
        whole = parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path, fragment="")
        return cls(whole.geturl(), model, key, url_setting, key_setting)

    @property
    def shown(self) -> str:
        return shown(self.url)

    def refusal(self, status: int, said: str, retry_after: str | None = None) -> ModelError:
        """`said` is from `complaint`."""
        line = self._line(said)
        if status == HTTPStatus.UNAUTHORIZED or _BAD_KEY.search(said):  # some servers quote a part of the key
            wrong = "refused the API key" if self.key else "needs an API key"
            return ModelError(f"{self.shown} {wrong} (HTTP {status}); set {self.key_setting}")
        if _NO_MODEL.search(said) and status != HTTPStatus.TOO_MANY_REQUESTS:
            return ModelError(f"{self.shown} has no model {self.model!r} ({line}); check the model's name")
        if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            return self.astray(f"redirects (HTTP {status}), and that is not followed")
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return self.astray(f"does not exist (HTTP {status}{line and ': '}{line})")
        message = f"{self.shown} answered HTTP {status}{line and ': '}{line}"
        if status == HTTPStatus.FORBIDDEN:
            return ModelError(f"{message}; check that {self.key_setting} may use {self.model!r}")
        verdict = of_status(status, message, retry_after)
        if _NO_CREDIT.search(said) or (verdict.fault == "request" and status != HTTPStatus.REQUEST_TIMEOUT):
            return ModelError(message)
        return ModelError(message, "passing", verdict.retry_after_s)

    def astray(self, what: str) -> ModelError:
        hint = "" if re.search(r"/v\d", urlsplit(self.url).path) else ", which usually ends in /v1"
        return ModelError(f"{self.shown} {what}; check {self.url_setting}{hint}")

    def unreadable(self, body: bytes) -> ModelError:
        page = body.lstrip().startswith(b"<")
        return self.astray(
            "gave a web page, not a model's reply" if page else "gave something that is no model's reply"
        )

    def unreached(self, error: Exception) -> ModelError:
        cause = self._line(_root_cause(error))
        if "certificate" in cause.lower():
            return ModelError(f"cannot connect to {self.shown}: {cause}; name a private CA's file in SSL_CERT_FILE")
        remedy = f"start the server, or check {self.url_setting}"
        return ModelError(f"cannot connect to {self.shown}: {cause}; {remedy}", "unsent")

    def broke_off(self, cause: str) -> ModelError:
        return ModelError(f"the reply from {self.shown} broke off: {self._line(cause)}", "passing")

    def _line(self, text: str) -> str:
        parts = urlsplit(self.url)
        for secret in (self.key, parts.password or "", unquote(parts.password or ""), parts.query):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        printable = "".join(char if char.isprintable() else " " for char in text[: 4 * _SAID_CHARS])
        return " ".join(printable.split())[:_SAID_CHARS].rstrip(".")


def complaint(body: bytes) -> str:
    """What an error's body says, without the copy of our own request that some servers add."""
    try:
        said = _said(json.loads(body))
    except (ValueError, RecursionError):
        said = "" if body.lstrip().startswith(b"<") else body.decode(errors="replace")
    return re.split(r"""['"]input['"]: ?[\[{]""", said, maxsplit=1)[0]


def _said(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_said, value))
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    if "msg" in value:
        return f"{value.get('loc', '')} {value['msg']}".strip()
    said = _said(value.get("message") or value.get("error") or value.get("detail") or value.get("code"))
    named = value.get("param")
    return f"{said} ({named})" if isinstance(named, str) and named not in said else said


def _root_cause(error: BaseException) -> str:
    cause: BaseException | None = error
    for _ in range(10):
        if isinstance(cause, ConnectionRefusedError):
            return "the connection was refused"
        cause = cause and (cause.__cause__ or cause.__context__)
    return str(error) or "it did not answer in time"
