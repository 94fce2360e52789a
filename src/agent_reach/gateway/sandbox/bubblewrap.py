"""The sandbox: whether it works here, and a job's way through it."""

import asyncio
import json
import os
import platform
import shutil
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from agent_reach import extras
from agent_reach.gateway.sandbox.job import Input, Outcome, SandboxLimits
from agent_reach.gateway.sandbox.process import Exit, Launch, confined
from agent_reach.gateway.sandbox.report import outcome_of
from agent_reach.gateway.sandbox.syscalls import MACHINES, seccomp_filter
from agent_reach.gateway.sandbox.view import View, survey
from agent_reach.gateway.tool import ToolError
from agent_reach.threads import detached

_MB = 1 << 20
_PREPARING_S = 300
_INSTALL = "install bubblewrap 0.7 or later (`apt install bubblewrap`, `dnf install bubblewrap`)"
_NAMESPACES = (
    "and allow it user namespaces: see `sysctl user.max_user_namespaces`, AppArmor's profile for bwrap on Ubuntu, "
    "or the container's seccomp profile"
)


class Sandbox:
    def __init__(
        self, limits: SandboxLimits, cache: Path, private: Sequence[Path], fonts: Sequence[Path] | None = None
    ) -> None:
        self.limits = limits
        self._cache, self._private, self._fonts = cache, private, fonts
        self._ready: tuple[str, View] | None = None
        self._preparing = asyncio.Lock()
        self._places = asyncio.Semaphore(os.cpu_count() or 1)

    async def prepare(self) -> tuple[str, View]:
        """Raises `ToolError` where no code can be run. A failure is not remembered, so a remedy works at once."""
        async with self._preparing:
            try:
                if not (self._ready and self._font_list(self._ready[1]).exists()):
                    self._ready = await self._prepared()
            except OSError as error:
                raise ToolError(f"the sandbox cannot be set up: {error}") from None
            return self._ready

    async def run(self, code: str, inputs: Sequence[Input] = ()) -> Outcome:
        bwrap, view = await self.prepare()
        data = await detached(lambda: {f"/data/{one.name}.json": json.dumps(one.content).encode() for one in inputs})
        job: dict[str, object] = {"code": code, "inputs": {one.name: one.kind for one in inputs}}
        async with self._places:
            ended = await confined(self._launch(bwrap, view, job, data))
        return await detached(lambda: outcome_of(ended, self.limits))

    async def _prepared(self) -> tuple[str, View]:
        if sys.platform != "linux" or platform.machine() not in MACHINES:
            raise ToolError(f"the sandbox needs Linux on {' or '.join(MACHINES)}; use a virtual machine or WSL 2")
        if not (bwrap := shutil.which("bwrap")):
            raise ToolError(f"bwrap was not found; {_INSTALL}")
        view = await detached(lambda: survey(self._fonts, [*self._private, Path.home()]))
        self._font_list(view).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if (probe := await confined(self._launch(bwrap, view, None))).status != 0:
            raise ToolError(f"bwrap does not work here ({_last_words(probe)}); {_INSTALL}, {_NAMESPACES}")
        if not self._font_list(view).exists():
            warmed = await confined(self._launch(bwrap, view, {}, warming=True))
            if warmed.status != 0:
                remedy = extras.remedy("coder")
                raise ToolError(f"pandas and matplotlib do not work in the sandbox ({_last_words(warmed)}); {remedy}")
        return bwrap, view

    def _font_list(self, view: View) -> Path:
        return self._cache / view.python_key / f"fonts-{view.fonts_key}.json"

    def _launch(
        self,
        bwrap: str,
        view: View,
        job: dict[str, object] | None,
        data: dict[str, bytes] | None = None,
        *,
        warming: bool = False,
    ) -> Launch:
        """With no job, Python only starts. Warming runs our code alone, and nothing else may write to the cache."""
        limits, font_list = self.limits, self._font_list(view)
        told = {"packages": view.packages, "font_list": f"/cache/{font_list.name}", "limits": limits.model_dump()}
        guest = files(__package__) / "guest"
        sources = {f"/guest/{one.name}": one.read_bytes() for one in guest.iterdir() if one.name.endswith(".py")}
        # Installers may leave packages uncompiled, and a job could not keep what it compiles.
        python = [view.python, "-I", "-S", "-X", "utf8", "-X", "pycache_prefix=/cache/bytecode"]
        start = "import sys; sys.path.append('/'); from guest.main import run, warm; " + (
            "warm()" if warming else "run()"
        )
        return Launch(
            bwrap=bwrap,
            mounts=[*view.mounts, "--bind" if warming else "--ro-bind", str(font_list.parent), "/cache"],
            command=[*python, "-c", "" if job is None else start],
            files=sources | (data or {}) | {"/guest/job.json": json.dumps(told | (job or {})).encode()},
            seccomp=None if warming else seccomp_filter(platform.machine()),
            disk_bytes=limits.disk_mb * _MB,
            time_s=limits.time_s if job else _PREPARING_S,
            stdout_bytes=max(_MB, 4 * limits.output_chars),
            stderr_bytes=(2 * limits.files_mb + 1) * _MB,
        )


def _last_words(ended: Exit) -> str:
    lines = ended.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1][:200] if lines else f"it ended with status {ended.status}"
