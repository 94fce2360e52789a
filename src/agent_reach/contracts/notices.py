"""The `server.notices` settings."""

from pydantic import PositiveFloat

from agent_reach.contracts.model import Declared


class Channel(Declared):
    tool: str
    """A `message` tool that an agent lists."""
    to: str | None = None
    """The attribute that holds a person's address, or `id`. With none, one message goes to the tool's fixed place."""


class ApproversChannel(Channel):
    roles: list[str] = []
    """It gets only the items that need one of these. An item under no rule needs `approver`."""


class NoticeSettings(Declared):
    approvers: list[ApproversChannel] = []
    requester: list[Channel] = []
    retry_s: PositiveFloat = 30
    """The first pause after a notice has certainly failed. Each further one is twice as long."""
