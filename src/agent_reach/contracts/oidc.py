"""The `server.oidc` settings."""

from ipaddress import ip_address
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from agent_reach.contracts.model import Declared
from agent_reach.contracts.token import FRONT_END, NODE, USER

_OURS = {"client_id", "code_challenge", "code_challenge_method", "nonce", "redirect_uri", "scope", "state"}
_OURS |= {"response_type", "response_mode"}


def protected(url: str) -> str:
    """Raises `ValueError` for an address at which a secret would cross a network unencrypted."""
    parts = urlsplit(url)
    try:
        is_local = parts.hostname == "localhost" or ip_address(parts.hostname or "").is_loopback
    except ValueError:
        is_local = False
    if not parts.hostname or parts.scheme not in (("https", "http") if is_local else ("https",)):
        raise ValueError("write a full https:// address; http:// is allowed only on this machine")
    return url


Values = Annotated[list[str | bool | int], BeforeValidator(lambda one: one if isinstance(one, list) else [one])]


class OidcSettings(Declared):
    """A claim is named as it is, or by a path with dots, as in `realm_access.roles`."""

    issuer: Annotated[str, AfterValidator(protected)]
    client_id: str = Field(min_length=1, coerce_numbers_to_str=True)
    client_secret: SecretStr | None = None
    scopes: list[str] = ["openid", "profile", "email"]
    parameters: dict[str, str] = {}
    """Further ones for the provider's sign-in page, such as `audience`."""
    ca: str | None = None
    userinfo: bool = False
    """Whether to ask the provider's userinfo endpoint for the claims that its ID token lacks."""
    id_claim: str = "sub"
    id_prefix: str = "oidc:"
    default_roles: list[str] = [USER]
    roles: dict[str, dict[str, Values]] = {}
    """For each role, the claims that give it, each with the values of which it must hold one."""
    attributes: dict[str, str] = {}
    """For each attribute, its claim."""

    @model_validator(mode="after")
    def _fits_people(self) -> Self:
        if roles := {NODE, FRONT_END} & {*self.roles, *self.default_roles}:
            raise ValueError(f"the role {min(roles)} is for programs; give it with `reach token issue`")
        if names := _OURS & self.parameters.keys():
            raise ValueError(f"`parameters` may not set {min(names)}, which is the server's own; remove it")
        return self
