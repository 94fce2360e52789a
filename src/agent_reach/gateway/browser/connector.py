"""One call of a browser tool: its steps in a fresh context, and what a fault means for a write."""

import asyncio
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.browser.chromium import Chromium, gist
from agent_reach.gateway.browser.gate import Gate
from agent_reach.gateway.browser.hosts import Hosts
from agent_reach.gateway.browser.steps import Step, first_effect
from agent_reach.gateway.browser.tab import Tab
from agent_reach.gateway.browser.watch import Watch
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.redaction import without
from agent_reach.gateway.tool import Call, Connector, ToolError
from agent_reach.threads import detached


@dataclass(frozen=True)
class BrowserConnector(Connector):
    chromium: Chromium
    hosts: Hosts
    steps: tuple[Step, ...]
    login: Mapping[str, str] = field(repr=False)
    screenshots: Path
    most_chars: int

    def secrets(self) -> Iterable[str]:
        keys = [key for step in self.steps if step.open for key in Endpoint.parse(step.open).keys]
        return *keys, *(form for text in self.login.values() for form in _forms(text))

    async def send(self, call: Call) -> Reply:
        visit = _Visit(self, [step.bound(call.arguments) for step in self.steps], call.writes)
        # Ahead of the policy, which knows neither the step nor whether the write had begun.
        timeout_s = max(call.timeout_s - 1, call.timeout_s * 0.9)
        work = asyncio.create_task(visit.run())
        ends: list[asyncio.Future[Reply]] = [work, visit.watch.fault]
        try:
            await asyncio.wait(ends, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
        finally:
            visit.gate.shut()
            work.cancel()
        late = Reply(status="failed", message=f"timed out after {timeout_s:.3g} s", fault="timeout")
        return visit.judged(next((end.result() for end in reversed(ends) if end.done()), late))


class _Visit:
    def __init__(self, tool: BrowserConnector, steps: list[Step], writes: bool) -> None:
        self.gate = Gate(tool.hosts)
        self.watch = Watch(tool.hosts, self.gate)
        self._tool, self._steps, self._writes = tool, steps, writes
        self._at: int | None = None

    async def run(self) -> Reply:
        output: dict[str, Any] = {}
        try:
            async with self._tool.chromium.context(self.gate) as context:
                self.watch.follow(page := await context.new_page())
                tab = Tab(page, self._tool.most_chars)
                for index, step in enumerate(self._steps):
                    self._at = index
                    value = await self._take(step, tab)
                    if step.output:
                        output[step.output] = value
        except ToolError as error:
            return error.reply
        except Exception as error:  # Playwright raises a bare `Exception` when its driver dies
            if "strict mode violation" in str(error):
                return Reply.refused("several elements match; narrow the selector")
            gone = self._at is None or "closed" in gist(error) or "net::" in gist(error)
            return Reply(status="failed", message=gist(error), fault="passing" if gone else None)
        return Reply.ok(output)

    def judged(self, reply: Reply) -> Reply:
        if reply.status == "ok" or (reply.status == "not_found" and not self._writes):
            return reply.model_copy(update={"message": ""})
        where = "starting the browser"
        if self._at is not None:
            step = self._steps[self._at]
            where = f"step {self._at + 1} ({f'{step.action} {step.selector}'.strip()})"
        status = "unknown_outcome" if self.gate.guards_a_write else "failed"
        fault = "request" if reply.status == "not_found" else reply.fault
        message = f"{where}: {reply.message}{self.watch.hint}"
        return reply.model_copy(update={"status": status, "message": message, "fault": fault})

    async def _take(self, step: Step, tab: Tab) -> Any:
        login = self._tool.login
        if step.open:
            await tab.open(step.open, self._acting)
        elif step.fill:
            await tab.fill(step, login[step.login] if step.login else step.value or "", self._acting)
        elif step.click:
            await tab.click(step, self._acting)
        elif step.wait:
            await tab.wait(step)
        elif step.read:
            return without(await tab.read(step), _forms(login.get("password", "")))
        else:
            image = await tab.screenshot([each for each in self._steps if each.login])
            return await detached(lambda: _save(image, self._tool.screenshots))
        return None

    def _acting(self) -> None:
        if self._writes and self._at == first_effect(self._steps):
            self.gate.guards_a_write = True


def _forms(secret: str) -> tuple[str, ...]:
    return secret, quote(secret, safe=""), quote_plus(secret)


def _save(image: bytes, folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    handle, path = tempfile.mkstemp(".png", f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-", folder)
    with os.fdopen(handle, "wb") as file:
        file.write(image)
    return path
