"""The settings for running one project on several servers."""

from urllib.parse import urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator

from agent_reach.contracts.model import Declared


class ClusterSettings(Declared):
    """They apply once `store_url` is set."""

    takeover_s: float = Field(default=15, ge=1)
    """For how long a server may be silent before its runs are taken over."""
    background_runs: PositiveInt = 32
    """How many runs each server takes from the queue at once."""
    queued_runs: PositiveInt = 10_000
    connections: PositiveInt = 6
    """That each server holds to the store. The journal has as many again."""


class BrokerSettings(Declared):
    url: SecretStr
    prefix: str = Field(default="reach", pattern=r"^[\w.-]{1,50}$")
    """Begins the name of every exchange and queue, so that projects can share a virtual host."""

    @field_validator("url")
    @classmethod
    def _is_amqp(cls, url: SecretStr) -> SecretStr:
        checked_url(url.get_secret_value(), "amqp", "amqps")
        return url


class ConsulSettings(Declared):
    url: str
    token: SecretStr | None = None
    service: str = Field(default="agent-reach", pattern=r"^[A-Za-z0-9-]{1,50}$")
    check_s: PositiveFloat = 5

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        return checked_url(url, "http", "https")


def checked_url(url: str, *schemes: str) -> str:
    """The error does not repeat it, since it may hold a password."""
    try:
        parts = urlsplit(url := url.strip())
        if parts.scheme in schemes and parts.port != 0:
            return url
    except ValueError:
        pass
    raise ValueError(f"write it as {schemes[0]}://HOST:PORT, with any of / ? # @ in a password percent-encoded")


def shown(url: str) -> str:
    """Without its user, password and options."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
