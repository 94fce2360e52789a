"""`python alterations.py NAME,NAME ARGUMENTS...` is `reach ARGUMENTS...` with those changes made to it in memory.

`patch` refuses a name that the product no longer has, so a guard that has moved cannot be left in unnoticed.
"""

import asyncio
import resource
import sys
from contextlib import nullcontext, suppress
from dataclasses import replace
from pkgutil import resolve_name
from time import time
from unittest.mock import patch


def _put(name, value):
    patch(f"agent_reach.{name}", value).start()


def _around(name):
    """The decorated function takes the place of `name`, and is given the original first."""

    def put(function):
        original = resolve_name(f"agent_reach.{name}")
        _put(name, lambda *arguments, **keywords: function(original, *arguments, **keywords))

    return put


def _set(instance, name, value):
    patch.object(instance, name, value).start()


class _NeverError(Exception):
    """An `except` that names it catches nothing."""


def protocol_2():
    """No guard: it makes a node of a later version."""
    _put("contracts.frames.PROTOCOL_VERSION", 2)


def no_time_out():
    @_around("policy.policy.Policy._once")
    def _(once, self, target, *rest):
        return once(self, replace(target, timeout_s=float("inf")), *rest)


def no_doubt_of_pages():
    _put("pages.reading.MOST_UNKNOWN", 1)
    _put("compliance.judging.searching.Search.unknowns", lambda *_: [])


def no_claims():
    from sqlalchemy import select

    from agent_reach.store.claims import Ruling, claims

    async def granted(self, message_id, *_):
        query = select(claims).where(claims.c.message_id == message_id)
        row = await self._database.read(lambda connection: connection.execute(query).one())
        return Ruling(row.deadline - time(), row.caller)

    _put("store.claims.ClaimStore.claim", granted)

    @_around("server.broker.sending.Sending.claim")
    def _(claim, self, *rest):
        _set(self, "_ticket", None)
        return claim(self, *rest)


def no_call_checks():
    _put("agents.actions.Actions.fault", lambda *_: None)
    _put(
        "gateway.pipeline._checked_input", lambda _, sent: {n: v for n, v in sent.payload.items() if n != "user_input"}
    )


def no_loop_trace():
    _put("dispatch.reach.Reach.trace", lambda *_: None)


def no_release():
    kept = []
    with suppress(ValueError):  # macOS
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)

    @_around("execution.runner.Runner._start")
    def _(start, self, work, leg):
        kept.append(work)
        return start(self, work, leg)

    @_around("execution.work.Work.keep_reporting")
    async def _(report, self):
        kept.append(reporting := asyncio.create_task(report(self)))
        await asyncio.shield(reporting)

    @_around("gateway.http.client.HttpClient._opened")
    async def _(opened, self):
        kept.append(await opened(self))
        self._client = None
        return kept[-1]


def no_static_list():
    @_around("discovery.consul.Consul.__init__")
    def _(start, self, settings, static=()):
        start(self, settings)


def no_model_free_path():
    _put("center.escalation.is_settled", lambda *_: False)
    _put("center.escalation.ModelError", _NeverError)
    _put("compliance.regulations.counsel.ModelError", _NeverError)


def no_paging():
    @_around("compliance.record.Records.__init__")
    def _(start, self, *given):
        start(self, *given)
        _set(self, "_places", nullcontext())

    @_around("compliance.checker.Checker.__init__")
    def _(start, self):
        start(self)
        _set(self, "_reading", nullcontext())

    _put("pages.ocr._running", nullcontext())


def no_version_check():
    @_around("server.nodes.session.Session._receive")
    async def _(receive, self):
        data = await receive(self)
        return data | {"protocol_version": 1} if "protocol_version" in data else data


def no_sorting_of_statuses():
    _put("policy.faults._BUSY", (400,))


def no_masking():
    _put("masking.masker.Masker.__call__", lambda _, value: value)


if __name__ == "__main__":
    for name in sys.argv.pop(1).split(","):
        globals()[name]()
    resolve_name("agent_reach.cli:main")()
