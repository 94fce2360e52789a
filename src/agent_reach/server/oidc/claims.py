"""A provider's claims as a user."""

from collections.abc import Mapping
from typing import Any

from agent_reach.contracts.oidc import OidcSettings
from agent_reach.contracts.user import User
from agent_reach.server.refusals import RefusalError

_LONGEST_ID = 255


def user_of(claims: Mapping[str, Any], settings: OidcSettings) -> User:
    name = _claim(claims, settings.id_claim)
    if type(name) not in (str, int) or not (name := str(name)).strip() or len(name) > _LONGEST_ID:
        raise RefusalError(403, f"The provider gave no usable {settings.id_claim!r}. Check `server.oidc.id_claim`.")
    if settings.id_claim == "email" and claims.get("email_verified") not in (True, "true"):
        raise RefusalError(403, "The provider has not verified your e-mail address, so it cannot be your id.")
    earned = [
        role
        for role, wanted in settings.roles.items()
        if any(_holds(_claim(claims, path), values) for path, values in wanted.items())
    ]
    if not (roles := list(dict.fromkeys([*settings.default_roles, *earned]))):
        raise RefusalError(403, "Your account has no role here. Ask an administrator for one.")
    attributes = {
        key: value for key, path in settings.attributes.items() if (value := _claim(claims, path)) is not None
    }
    return User(id=settings.id_prefix + name, roles=roles, attributes=attributes)


def _claim(claims: Any, path: str) -> Any:
    """A name may itself hold dots, as `https://example.com/roles` does."""
    if not isinstance(claims, Mapping):
        return None
    if path in claims:
        return claims[path]
    inner = (_claim(value, path[len(name) + 1 :]) for name, value in claims.items() if path.startswith(f"{name}."))
    return next((found for found in inner if found is not None), None)


def _holds(claim: Any, values: list[str | bool | int]) -> bool:
    """A claim is one value, a list, or a mapping whose keys are the values."""
    held = claim if isinstance(claim, list | dict) else [claim]
    return any(type(one) in (str, bool, int) and str(one) == str(value) for one in held for value in values)
