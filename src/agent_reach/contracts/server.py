"""The `server` settings."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from agent_reach.contracts.cluster import BrokerSettings, ConsulSettings
from agent_reach.contracts.model import Declared
from agent_reach.contracts.nodes import NodeSettings
from agent_reach.contracts.notices import NoticeSettings
from agent_reach.contracts.oidc import OidcSettings
from agent_reach.contracts.telemetry import TelemetrySettings


class ServerLimits(Declared):
    body_bytes: PositiveInt = 1_000_000
    upload_bytes: PositiveInt = 50_000_000
    nesting: int = Field(default=32, ge=4, le=128)
    body_timeout_s: PositiveFloat = 60
    requests_per_minute: PositiveInt = 6000
    """For each token. A tenth of them may come at once."""
    connections_per_token: PositiveInt = 1000
    """Requests in progress, streams and WebSockets together."""
    connections: PositiveInt = 4000
    runs: PositiveInt = 256
    """Being planned or under way at once. Those that wait for a person do not count."""


class ServerSettings(Declared):
    public_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+(/\S*)?$")
    """Where people reach it, for links and for signing in."""
    advertise_url: str | None = Field(default=None, pattern=r"^https?://[^\s/]+(/\S*)?$")
    """Where other servers, nodes and Consul reach this very server. By default, where it listens."""
    broker: BrokerSettings | None = None
    consul: ConsulSettings | None = None
    limits: ServerLimits = Field(default_factory=ServerLimits)
    drain_s: NonNegativeFloat = 25
    session_s: PositiveFloat = 12 * 3600
    nodes: NodeSettings = Field(default_factory=NodeSettings)
    oidc: OidcSettings | None = None
    notices: NoticeSettings = Field(default_factory=NoticeSettings)
    telemetry: TelemetrySettings = Field(default_factory=TelemetrySettings)
