"""The `server.nodes` settings."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from agent_reach.contracts.frames import PROTOCOL_VERSION, Welcome
from agent_reach.contracts.model import Declared


class NodeSettings(Declared):
    heartbeat_s: PositiveFloat = 30
    reconnect_s: NonNegativeFloat = 3
    """For how long after an agent's last node has gone its calls wait for another."""
    forget_s: NonNegativeFloat = 600
    """For how long it then stays registered, so that its fallback answers for it and its return costs no refit."""
    frame_bytes: int = Field(default=4_000_000, ge=10_000)
    manifest_bytes: PositiveInt = 256_000
    trusted: list[str] = []
    """The agents whose manifests may do all that a project's own files may."""

    def welcome(self) -> Welcome:
        return Welcome(protocol_version=PROTOCOL_VERSION, heartbeat_s=self.heartbeat_s, frame_bytes=self.frame_bytes)
