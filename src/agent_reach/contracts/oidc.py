"""The `server.oidc` settings."""

from agent_reach.contracts.model import Declared


class OidcSettings(Declared):
    pass
