"""What every tool file has, and what its type is given to build a connector."""

import re
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from agent_reach.contracts.settings import Limits, RetryPolicy
from agent_reach.contracts.skill import Name, Skill
from agent_reach.gateway.tool import Connector
from agent_reach.project.findings import Place
from agent_reach.project.modules import ProjectModules
from agent_reach.project.resources import Resources

T = TypeVar("T")

_WORD_BREAK = re.compile(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Site:
    """The project that a tool is being loaded into."""

    place: Place
    resources: Resources
    modules: ProjectModules
    short: bool
    """The tool's `input_schema` is in the short form."""

    @property
    def root(self) -> Path:
        return self.resources.root

    @property
    def limits(self) -> Limits:
        return self.resources.settings.limits

    def shared(self, key: object, make: Callable[[], T]) -> T:
        """One object for all the tools that give this key. Its `async def close()` is called with the project's."""
        return self.resources.shared(key, make)


class ToolFile(Skill):
    """A subclass adds the fields of one `tool_type`."""

    name: Name = Field(alias="tool_id")
    description: str = ""
    tool_type: str
    action: str | None = None
    timeout_ms: int | None = Field(default=None, gt=0)
    retry_policy: RetryPolicy | None = None

    @abstractmethod
    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        """The connector, and the skill as the target completes it. It must reach nothing yet.

        A `ValueError` is reported as a fault of the file. Give `None` after recording one in `site.place`.
        """

    def skill(self, **derived: Any) -> Skill:
        fields = {name: getattr(self, name) for name in Skill.model_fields}
        fields["description"] = self.description or _WORD_BREAK.sub(" ", self.name).lower().strip()
        return Skill.model_construct(**(fields | derived))
