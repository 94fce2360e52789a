"""Hands a notice to one of the project's message tools, under the usual policy and with no approval."""

import asyncio
from contextlib import suppress
from typing import Any

from agent_reach.center.runtime import Runtime
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.notices import Channel
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import fields_of
from agent_reach.contracts.scope import Scope
from agent_reach.errors import suggest
from agent_reach.gateway.messages.posting import PostingConnector
from agent_reach.gateway.messages.smtp import SmtpConnector
from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.gateway.toolbox import tool_of
from agent_reach.server.notices.wording import Wording

_GIVEN = ("subject", "text", "link", "run_id", "kind")


class Courier:
    def __init__(self, runtime: Runtime, name: str, base_url: str) -> None:
        """Raises `ValueError`."""
        self._services, self._base_url = runtime.services, base_url
        registry = self._services.registry()
        senders: dict[str, tuple[Offer, Connector]] = {}
        for offer in registry.every_offer:
            tool = tool_of(registry.agent(offer.agent_id), offer.name)
            if tool and isinstance(tool.connector, PostingConnector | SmtpConnector):
                senders.setdefault(offer.name, (offer, tool.connector))
        if name not in senders:
            raise ValueError(f"no agent lists a `message` tool {name!r}: list it, or {suggest(name, senders)}")
        self._offer, self._connector = senders[name]
        self._schema = self._offer.skill.input_schema or {}
        self.turn = asyncio.Lock()
        """One notice at a time, so that a stop can cut off only one."""

    def check(self, channel: Channel) -> None:
        """Raises `ValueError`."""
        name, given = channel.tool, [*_GIVEN, *(["to"] if channel.to else [])]
        if lacking := [field for field in self._schema.get("required", ()) if field not in given]:
            remedy = "name the attribute for it with `to`" if lacking[0] == "to" else f"use {', '.join(given)}"
            raise ValueError(f"{name} needs {lacking[0]!r}, which a notice does not give; {remedy}")
        if channel.to and "to" not in fields_of(self._schema):
            raise ValueError(f"{name} has no use for an address; put {{{{ to }}}} in it, or remove `to`")
        if isinstance(self._connector, PostingConnector):
            trial = Call(self._arguments("0", Wording("approval", "-", "-"), "-"), 0)
            with suppress(ToolError):
                if "/console/＃/".encode() in self._connector.service.post(trial, self._connector.secret, 0).body:
                    link = self._link("{{ run_id }}")
                    raise ValueError(f"Markdown's escaping would break the link; write {link} in {name}'s body")

    async def send(self, run: Run, wording: Wording, address: str | None, key: str) -> Reply:
        services, offer = self._services, self._offer
        envelope = Envelope(
            message_id=new_id(),
            context_id=run.result.context_id,
            trace_id=run.result.trace_id,
            source_agent_id="center",
            target_agent_id=offer.agent_id,
            skill=offer.name,
            payload=self._arguments(run.run_id, wording, address),
            ttl=services.settings.limits.run_deadline_s,
            idempotency_key=key,
            language=run.language,
        )
        scope = Scope.outside_runs(services.conversation_of(run))
        return await services.dispatcher.call(offer, envelope, scope, falls_back=False)

    def _arguments(self, run_id: str, wording: Wording, address: str | None) -> dict[str, Any]:
        fields, link = fields_of(self._schema), self._link(run_id)
        text = wording.text if fields.keys() & {"link", "run_id"} else f"{wording.text}\n{link}"
        given = {"subject": wording.subject, "text": text, "link": link, "run_id": run_id, "kind": wording.kind}
        return {name: value for name, value in (given | {"to": address}).items() if name in fields and value}

    def _link(self, run_id: str) -> str:
        return f"{self._base_url}/console/#/runs/{run_id}"
