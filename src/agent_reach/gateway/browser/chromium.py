"""The one browser that a project's tools share, and the fresh context that each call gets."""

from __future__ import annotations

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from agent_reach.gateway.browser import text_selector
from agent_reach.gateway.browser.gate import Gate
from agent_reach.gateway.browser.hosts import Hosts
from agent_reach.gateway.tool import ToolError
from agent_reach.threads import detached

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserContext, ProxySettings

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # only a gate looks names up
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_LAUNCH_S = 60
_CLOSING_S = 10


def find_chromium(named: str | None = None) -> str | None:
    named = named or os.environ.get("REACH_CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else _PROGRAMS)), None)


class _Launch:
    """One life of the browser. It belongs to no call, so a call that gives up leaves it starting for the next."""

    def __init__(self, program: str, sandbox: bool) -> None:
        self._cleanup = AsyncExitStack()
        self.started = asyncio.create_task(self._start(program, sandbox))

    @property
    def dead(self) -> bool:
        started = self.started
        return started.done() and (
            started.cancelled() or bool(started.exception()) or not started.result().is_connected()
        )

    async def stop(self) -> None:
        await asyncio.gather(self.started, return_exceptions=True)  # cancelling it could orphan a process
        with suppress(Exception):
            await self._cleanup.aclose()

    async def _start(self, program: str, sandbox: bool) -> Browser:
        await detached(lambda: import_module("playwright.async_api"))
        from playwright.async_api import async_playwright

        self._cleanup.callback((closed := Gate(Hosts(()))).close)  # takes the browser's own traffic
        await closed.open()
        playwright = await async_playwright().start()
        self._cleanup.push_async_callback(playwright.stop)
        await playwright.selectors.register(text_selector.ENGINE, text_selector.SCRIPT, content_script=True)
        browser = await playwright.chromium.launch(
            executable_path=program,
            args=_FLAGS,
            proxy=_through(closed),
            chromium_sandbox=sandbox and not (hasattr(os, "geteuid") and os.geteuid() == 0),
            timeout=_LAUNCH_S * 1000,
        )
        self._cleanup.push_async_callback(lambda: asyncio.wait_for(browser.close(), _CLOSING_S))
        return browser


class Chromium:
    def __init__(self, program: str, sandbox: bool) -> None:
        self._program, self._sandbox = program, sandbox
        self._launch: _Launch | None = None
        self._closing: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def context(self, gate: Gate) -> AsyncIterator[BrowserContext]:
        """Opens the gate, and shuts it as the block ends, so a cancelled call sends nothing more."""
        launch, browser = await self._running()
        await gate.open()
        made = asyncio.create_task(browser.new_context(proxy=_through(gate), accept_downloads=False))
        try:
            yield await asyncio.shield(made)
        finally:
            gate.shut()
            self._in_background(self._dispose(made, gate, launch))

    async def close(self) -> None:
        if self._launch:
            self._retire(self._launch)
        await asyncio.gather(*self._closing)

    async def _running(self) -> tuple[_Launch, Browser]:
        if self._launch and self._launch.dead:
            self._retire(self._launch)
        launch = self._launch = self._launch or _Launch(self._program, self._sandbox)
        try:
            return launch, await asyncio.shield(launch.started)
        except Exception as error:
            self._retire(launch)
            remedy = "check that it runs, or name another with `chromium`"
            if "sandboxing failed" in str(error) or "No usable sandbox" in str(error):
                remedy = "its sandbox cannot work here: allow user namespaces, or set `sandbox: false`"
            raise ToolError(f"{self._program} did not start ({gist(error)}); {remedy}", fault="unsent") from None

    async def _dispose(self, made: asyncio.Task[BrowserContext], gate: Gate, launch: _Launch) -> None:
        try:
            async with asyncio.timeout(_CLOSING_S):
                await (await made).close()
        except Exception:  # the browser or its driver has died, or hangs
            self._retire(launch)
        finally:
            gate.close()

    def _retire(self, launch: _Launch) -> None:
        if self._launch is launch:
            self._launch = None
            self._in_background(launch.stop())

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._closing.add(task := asyncio.create_task(work))
        task.add_done_callback(self._closing.discard)


def gist(error: Exception) -> str:
    """Playwright's later lines are a log, which quotes what was typed."""
    return str(error).partition("\n")[0].split(": ", 1)[-1].removeprefix("Error: ").rstrip(":") or type(error).__name__


def _through(gate: Gate) -> ProxySettings:
    return {"server": gate.url, "bypass": "<-loopback>"}  # else Chromium would reach local addresses directly
