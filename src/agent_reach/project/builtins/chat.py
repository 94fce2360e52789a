"""`builtin: chat`."""

from typing import Literal

from agent_reach.agents.chat import chat
from agent_reach.contracts.skill import OpenEnded
from agent_reach.project.builtins.base import Builtin, BuiltinFile
from agent_reach.project.tool_types.base import Site


class ChatFile(BuiltinFile):
    history: Literal["own", "all"] = "all"

    def build(self, site: Site) -> Builtin:
        return Builtin(self.skill(OpenEnded(needs_model=False, results="optional")), chat)
