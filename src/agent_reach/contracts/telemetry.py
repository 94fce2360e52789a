"""The `server.telemetry` settings."""

from agent_reach.contracts.model import Declared


class TelemetrySettings(Declared):
    pass
