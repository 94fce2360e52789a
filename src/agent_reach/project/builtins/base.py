"""What the file of every built-in agent has, and what its kind must build."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agent_reach.contracts.agent import Handler
from agent_reach.contracts.schema import Schema
from agent_reach.contracts.skill import OpenEnded, Skill
from agent_reach.gateway.tool import Tool
from agent_reach.language.words import LANGUAGES, in_every_language, words
from agent_reach.project.agent_file import AgentFile
from agent_reach.project.tool_types.base import Site


@dataclass(frozen=True)
class Builtin:
    skill: Skill
    handler: Handler
    tools: Sequence[Tool] = ()
    """Its own, which its handler reaches with `reach.call`."""


class BuiltinFile(AgentFile):
    """A subclass adds the fields of one kind."""

    builtin: str
    examples: list[str] = []
    not_for: list[str] = []
    roles: list[str] = []

    @abstractmethod
    def build(self, site: Site) -> Builtin | None:
        """It must reach nothing yet, and import nothing heavy.

        A `ValueError` is reported as a fault of the file. Give `None` after recording one in `site.place`.
        """

    def skill(self, open_ended: OpenEnded, **fields: Any) -> Skill:
        """Named after the agent. The project's description and examples win over those in `<builtin>.toml`."""
        ours = " / ".join(words(language, self.builtin)["description"] for language in LANGUAGES)
        return Skill(
            name=self.agent_id,
            description=self.description or ours,
            examples=self.examples or in_every_language(self.builtin, "examples"),
            not_for=self.not_for,
            roles=self.roles,
            effect="read",
            cache_s=0,
            open_ended=open_ended,
            **fields,
        )

    def tool_skill(self, name: str, description: str, inputs: Schema, outputs: Schema | None = None) -> Skill:
        """That of one of its own tools, to which no request is routed."""
        return Skill(
            name=name,
            description=description,
            input_schema=inputs,
            output_schema=outputs,
            effect="read",
            cache_s=0,
            roles=self.roles,
            routed=False,
        )


def taking(argument: str, field: Schema) -> Schema:
    return {"type": "object", "properties": {argument: field}, "required": [argument]}
