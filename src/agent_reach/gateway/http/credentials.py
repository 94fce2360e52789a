"""A credential from the settings, and the form in which a request carries it."""

import base64
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field, SecretStr, model_validator

from agent_reach.contracts.model import Declared

AuthType = Literal["bearer", "api_key", "basic"]


class Credential(Declared):
    """A bare string stands for `{token: that string}`."""

    token: SecretStr | None = None
    key: SecretStr | None = None
    header: str = Field(default="X-API-Key", pattern=r"^[A-Za-z0-9_-]+$")
    query: str | None = None
    """The query parameter that carries an API key, in place of the header."""
    username: str | None = None
    password: SecretStr | None = None

    token_url: str | None = None
    client_id: str | None = Field(default=None, coerce_numbers_to_str=True)
    client_secret: SecretStr | None = None
    client_auth: Literal["basic", "body"] = "basic"
    refresh_token: SecretStr | None = None
    audience: str | None = None
    resource: str | None = None
    ca: str | None = None
    """The private CA of `token_url`."""

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        return {"token": data} if isinstance(data, str) else data


@dataclass(frozen=True, repr=False)
class Authorization:
    headers: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    is_second_hand: bool = False
    """Another server got it, perhaps before whatever ended the last one."""


def authorize(kind: AuthType, credential: Credential) -> Authorization:
    """Raises `ValueError` if the credential lacks what this kind needs."""
    if kind == "basic":
        if credential.username is None or credential.password is None:
            raise ValueError("basic needs a `username` and a `password` in the credential; add them")
        password = credential.password.get_secret_value()
        pair = base64.b64encode(f"{credential.username}:{password}".encode()).decode()
        return Authorization({"Authorization": f"Basic {pair}"}, secrets=(password, pair))
    secret = revealed(credential.token or credential.key)
    if not secret:
        raise ValueError(f"{kind} needs a `{'token' if kind == 'bearer' else 'key'}` in the credential; add it")
    if not fits_a_header(secret):
        raise ValueError("the credential holds a line break or a character that is not ASCII; copy it again")
    if kind == "bearer":
        return bearer(secret)
    if credential.query:
        return Authorization(query={credential.query: secret}, secrets=(secret, quote(secret, safe="")))
    return Authorization({credential.header: secret}, secrets=(secret,))


def bearer(token: str) -> Authorization:
    return Authorization({"Authorization": f"Bearer {token}"}, secrets=(token,))


def revealed(secret: SecretStr | None) -> str:
    return secret.get_secret_value().strip() if secret else ""


def fits_a_header(text: str) -> bool:
    return text.isascii() and text.isprintable() and text == text.strip()
