"""The `auth` of a tool or of an OpenAPI agent."""

import re
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import model_validator

from agent_reach.contracts.model import Declared
from agent_reach.errors import suggest
from agent_reach.gateway.http.authorizers import Authorizer, Fixed, UsersOwn
from agent_reach.gateway.http.client import HttpClient
from agent_reach.gateway.http.credentials import AuthType, Credential, authorize, revealed
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.http.oauth import Client, Grant, OAuth
from agent_reach.project.findings import Place
from agent_reach.project.resources import Resources

_GRANTS = {
    "clientcredentials": "client_credentials",
    "refreshtoken": "refresh_token",
    "refresh": "refresh_token",
    "tokenexchange": "token_exchange",
    "exchange": "token_exchange",
    "urnietfparamsoauthgranttypetokenexchange": "token_exchange",
}
_TYPES = {"bearer": "bearer", "apikey": "api_key", "basic": "basic", "": "oauth2"}


class Auth(Declared):
    type: AuthType | Literal["oauth2"]
    credential: str | None = None
    grant: Grant | None = None
    scope: str | list[str] = ""
    as_user: bool = False

    @model_validator(mode="before")
    @classmethod
    def _spellings(cls, data: Any) -> Any:
        """`oauth2_client_credentials`, `clientCredentials` and `grant_type: client-credentials` all say the same."""
        if not isinstance(data, dict) or not data.get("type"):
            return data
        fields = {"grant" if key == "grant_type" else key: value for key, value in data.items()}
        if grant := fields.get("grant"):
            if _squeezed(grant) not in _GRANTS:
                raise ValueError(f"unknown grant {grant!r}: {suggest(str(grant), get_args(Grant))}")
            fields["grant"] = _GRANTS[_squeezed(grant)]
        kind = re.sub("^oauth(20?)?", "", _squeezed(fields["type"]))
        if kind in _GRANTS and fields.setdefault("grant", _GRANTS[kind]) != _GRANTS[kind]:
            raise ValueError("`type` and `grant` name different grants; keep one")
        if kind not in _GRANTS and kind not in _TYPES:
            raise ValueError(f"unknown type {data['type']!r}: {suggest(str(data['type']), _TYPES.values())}")
        return fields | {"type": _TYPES.get(kind, "oauth2")}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.grant and self.type != "oauth2":
            raise ValueError("only oauth2 has a `grant`; remove it, or change `type`")
        if self.as_user and (self.type in ("api_key", "basic") or self.grant not in (None, "token_exchange")):
            raise ValueError("that is a service account: to act as the user, use type bearer or a token exchange")
        if self.as_user and self.type == "bearer":
            if self.credential:
                raise ValueError("the user's own token is sent, and nothing in its place; remove `credential`")
        elif not self.credential:
            raise ValueError("`credential` is required; add the name of one in the settings")
        return self

    def authorizer(self, place: Place, resources: Resources) -> Authorizer:
        if self.scope and self.type != "oauth2":
            place.notice("auth.scope", f"has no effect with the type {self.type}")
        if self.credential is None:
            return UsersOwn()
        if credential := resources.credentials.find(self.credential, place, "auth.credential"):
            with place.checking("auth"):
                if self.type == "oauth2":
                    return self._oauth(credential, resources)
                return Fixed(authorize(self.type, credential))
        return Fixed()

    def _oauth(self, credential: Credential, resources: Resources) -> OAuth:
        own: Grant = "refresh_token" if credential.refresh_token is not None else "client_credentials"
        grant = self.grant or ("token_exchange" if self.as_user else own)
        given = {"token_url": credential.token_url, "client_id": credential.client_id}
        if grant == "client_credentials":
            given["client_secret"] = revealed(credential.client_secret)
        elif grant == "refresh_token":
            given["refresh_token"] = revealed(credential.refresh_token)
        if missing := [f"`{name}`" for name, value in given.items() if not value]:
            raise ValueError(f"the grant {grant} needs {' and '.join(missing)} in the credential {self.credential!r}")
        try:
            Endpoint.parse(credential.token_url or "")
        except ValueError:
            raise ValueError(f"the `token_url` of {self.credential!r} must be a full URL, with no password") from None
        http, timeout_s = client_for(credential.ca, resources), resources.settings.limits.tool_timeout_s
        client = resources.shared((Client, self.credential), lambda: Client(http, credential, timeout_s))
        scopes = self.scope.split() if isinstance(self.scope, str) else self.scope
        return OAuth(client, grant, " ".join(sorted(set(scopes))))


def depend_on_auth(holder: dict[str, Any], place: Place, resources: Resources) -> None:
    if isinstance(auth := holder.get("auth"), dict):
        resources.credentials.depend(auth.get("credential"), place)


def service_account(
    auth: Auth | None, ca: str | None, place: Place, resources: Resources
) -> tuple[Authorizer, Path | None]:
    """The authorizer and the CA's file, for a connection that all users share."""
    authorizer = auth.authorizer(place, resources) if auth else Fixed()
    if authorizer.as_user:
        place.fault("auth", "all users share the connection, so it cannot act as one of them; use a service account")
    with place.checking("ca"):
        client_for(ca, resources)
    return authorizer, resources.root / ca if ca else None


def client_for(ca: str | None, resources: Resources) -> HttpClient:
    """Raises `ValueError` for a file that holds no certificate."""
    if not ca:
        return resources.http
    path = (resources.root / ca).resolve()
    return resources.shared((HttpClient, path), lambda: HttpClient(resources.http.max_reply_bytes, path))


def _squeezed(name: object) -> str:
    return re.sub("[^a-z0-9]", "", str(name).lower())
