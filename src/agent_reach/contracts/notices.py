"""The `server.notices` settings."""

from agent_reach.contracts.model import Declared


class NoticeSettings(Declared):
    pass
