"""The frames of the node protocol as Protobuf. Only the modules below need the `protobuf` package."""

from typing import Literal

from agent_reach import extras
from agent_reach.contracts.frames import Encode, ErrorCode, as_text
from agent_reach.errors import ConfigError

Format = Literal["json", "protobuf"]
MINOR_VERSION = 0
SUBPROTOCOL = "reach.protobuf"


class WireError(ValueError):
    """A frame cannot be written, or cannot be read. `code` is what its sender is told."""

    def __init__(self, message: str, code: ErrorCode = "bad_frame") -> None:
        super().__init__(message)
        self.code: ErrorCode = code
        self.reply_to: str | None = None
        """The call that the frame answers, where that much could be read."""


def encoder(name: Format) -> Encode:
    if name == "json":
        return as_text
    if name != "protobuf":
        raise ConfigError(f"There is no format {name!r}. Use json or protobuf.")
    extras.require("node", "The format protobuf", "google.protobuf")
    from agent_reach.wire.codec import encode

    return encode
