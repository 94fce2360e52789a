"""An agent's `runnable` or `a2a`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from pydantic import model_validator

from agent_reach import extras
from agent_reach.adapters.cards import skills_of
from agent_reach.adapters.runnables import RunnableAgent, is_runnable
from agent_reach.contracts.agent import Handler
from agent_reach.contracts.model import Declared
from agent_reach.project.auth import Auth, depend_on_auth, service_account
from agent_reach.project.findings import Place
from agent_reach.project.handlers import import_function
from agent_reach.project.resources import Resources
from agent_reach.project.skills import DeclaredSkill, check_skill
from agent_reach.project.tool_types.base import Site

if TYPE_CHECKING:
    from agent_reach.adapters.a2a_link import Link


class A2aFile(Declared):
    """A bare URL stands for `{url: that URL}`."""

    url: str
    auth: Auth | None = None
    ca: str | None = None
    endpoint: str | None = None
    effect: Literal["read", "write"] | None = None
    skills: dict[str, dict[str, Any] | None] = {}

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data


@dataclass(frozen=True)
class DeclaredCard:
    file: A2aFile
    link: "Link"
    site: Site
    optional: bool

    async def read(self, place: Place) -> tuple[Handler, list[DeclaredSkill]]:
        """Raises `ConfigError`."""
        from agent_reach.adapters.a2a_agent import RemoteAgent

        card = await self.link.card()
        skills = [
            DeclaredSkill(one, check_skill(one, replace(place, prefix=f"a2a.skills.{one.name}"), self.site.resources))
            for one in skills_of(card, self.file.effect, self.file.skills)
        ]
        return RemoteAgent(self.link, card).handle, skills


def depend_on_card(written: Any, place: Place, resources: Resources) -> None:
    if written and (lack := extras.lacking("a2a")):
        place.lack("a2a", lack)
    if isinstance(written, dict):
        depend_on_auth(written, place, resources)


def load_card(file: A2aFile, site: Site, *, optional: bool) -> DeclaredCard | None:
    """It reaches nothing yet."""
    if site.place.lacks:
        return None
    from agent_reach.adapters.a2a_link import Link

    place, resources = site.place.within("a2a"), site.resources
    authorizer, ca = service_account(file.auth, file.ca, place, resources)
    with place.checking("url"):
        link = Link(file.url, authorizer, ca, file.endpoint, site.limits.http_reply_bytes)
        return DeclaredCard(file, link, site, optional)
    return None


def import_runnable(reference: str, site: Site) -> Handler | None:
    """`None` once a fault or a lack is recorded."""
    runnable = import_function(reference, site.modules, site.place, "runnable", fits=is_runnable)
    return None if runnable is None else RunnableAgent(runnable).handle
