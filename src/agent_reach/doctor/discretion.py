"""Cuts secrets and personal data from the findings, which people paste into chats and tickets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, SecretStr

from agent_reach.contracts.agent import AgentNode
from agent_reach.contracts.case import Finding
from agent_reach.gateway.toolbox import Toolbox
from agent_reach.masking import Masker, marked
from agent_reach.project.project import Project

_SHORTEST_SECRET = 4


def discreet(findings: Sequence[Finding], project: Project, agents: Sequence[AgentNode]) -> list[Finding]:
    """A handler's own error may hold anything that its project has."""
    settings = project.settings
    secrets = {*_secrets(settings), *_password(settings.store_url), *_password(settings.context_store_url)}
    secrets.update(secret for database in project.resources.databases.loaded.values() for secret in database.secrets)
    known: dict[str, str] = {}
    for agent in agents:
        for tool in agent.handler.tools.values() if isinstance(agent.handler, Toolbox) else ():
            secrets.update(tool.connector.secrets())
        known.update(marked(agent.healthcheck.args, None, "argument") if agent.healthcheck else ())
        for skill in agent.skills:
            known.update(pair for example in skill.examples for pair in marked(example.args, skill.input_schema))
    mask = Masker(settings.masking, known)
    longest_first = sorted((one for one in secrets if len(one) >= _SHORTEST_SECRET), key=len, reverse=True)

    def cut(text: str) -> str:
        for secret in longest_first:
            text = text.replace(secret, "[secret]")
        return str(mask(text))

    return [finding.model_copy(update={"message": cut(finding.message)}) for finding in findings]


def _secrets(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
        yield from _password(value.get_secret_value())
    elif isinstance(value, BaseModel | dict | list):
        for item in value if isinstance(value, list) else dict(value).values():
            yield from _secrets(item)


def _password(url: str | None) -> Iterator[str]:
    with suppress(ValueError):
        if password := urlsplit(url or "").password:
            yield from (password, unquote(password))
