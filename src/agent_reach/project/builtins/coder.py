"""`builtin: coder`."""

from pydantic import Field

from agent_reach import extras
from agent_reach.agents.coder.agent import Coder
from agent_reach.contracts.settings import RetryPolicy
from agent_reach.contracts.skill import OpenEnded
from agent_reach.embedding.cache import cache_dir
from agent_reach.gateway.sandbox.bubblewrap import Sandbox
from agent_reach.gateway.sandbox.connector import INPUT_SCHEMA, TOOL, SandboxConnector
from agent_reach.gateway.sandbox.job import SandboxLimits
from agent_reach.gateway.tool import Tool
from agent_reach.project.builtins.base import Builtin, BuiltinFile
from agent_reach.project.tool_types.base import Site


class CoderFile(BuiltinFile):
    limits: SandboxLimits = Field(default_factory=SandboxLimits)
    repairs: int = Field(default=2, ge=0, le=10)
    fonts: list[str] | None = None
    """Folders, in place of the system's and the user's."""

    def build(self, site: Site) -> Builtin | None:
        if lack := extras.lacking("coder"):
            site.place.lack("builtin", lack)
            return None
        fonts = None if self.fonts is None else [site.root / folder for folder in self.fonts]
        if absent := [folder for folder in fonts or () if not folder.is_dir()]:
            site.place.fault("fonts", f"{absent[0]} is not a folder; name one that holds font files")
            return None
        connector = SandboxConnector(
            Sandbox(self.limits, cache_dir() / "sandbox", [site.root, site.resources.data_dir], fonts)
        )
        running = self.tool_skill(TOOL, "Run Python in the sandbox", INPUT_SCHEMA)
        # The code's own time starts when it has its turn, so the tool may wait for as long as the run does.
        tool = Tool(running, connector, site.limits.run_deadline_s, RetryPolicy(max_retries=0))
        return Builtin(self.skill(OpenEnded(results="required")), Coder(connector, self.repairs).handle, [tool])
