"""One run of bwrap, of which nothing outlives the call."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE
from typing import Literal

_ISOLATION = ("--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL", "--hostname", "sandbox")
_ENVIRONMENT = {
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "MPLBACKEND": "agg",
    "MPLCONFIGDIR": "/tmp/.matplotlib",
    "XDG_DATA_HOME": "/share",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Launch:
    bwrap: str
    mounts: Sequence[str]
    command: Sequence[str]
    files: Mapping[str, bytes]
    """Read-only, by their paths inside."""
    seccomp: bytes | None
    disk_bytes: int
    time_s: float
    stdout_bytes: int
    stderr_bytes: int


@dataclass(frozen=True)
class Exit:
    status: int | None
    stdout: bytes
    stderr: bytes
    stopped_for: Literal["time", "output"] | None


async def confined(launch: Launch) -> Exit:
    process = await _start(launch)
    stdout, stderr = bytearray(), bytearray()
    stopped_for: Literal["time", "output"] | None = None

    def kill() -> None:
        # The group holds the sandbox's first process, and the kernel ends all the others with that one.
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

    async def read(stream: asyncio.StreamReader | None, kept: bytearray, most: int) -> None:
        nonlocal stopped_for
        while stream and (chunk := await stream.read(1 << 16)):
            if len(kept) + len(chunk) <= most:
                kept += chunk
            elif not stopped_for:
                stopped_for = "output"
                kill()

    ended = asyncio.gather(
        read(process.stdout, stdout, launch.stdout_bytes),
        read(process.stderr, stderr, launch.stderr_bytes),
        process.wait(),
    )
    try:
        await asyncio.wait([ended], timeout=launch.time_s)
        stopped_for = stopped_for if ended.done() else "time"
    finally:
        kill()
        await ended
    return Exit(process.returncode, bytes(stdout), bytes(stderr), stopped_for)


async def _start(launch: Launch) -> asyncio.subprocess.Process:
    with ExitStack() as stack:
        descriptors: list[int] = []

        def passed(content: bytes) -> str:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(content)
            file.seek(0)
            descriptors.append(file.fileno())
            return str(file.fileno())

        arguments = [*_ISOLATION, "--size", str(launch.disk_bytes), "--tmpfs", "/tmp", *launch.mounts]
        for path, content in launch.files.items():
            arguments += ["--file", passed(content), path]
        arguments += ["--seccomp", passed(launch.seccomp)] if launch.seccomp else []
        arguments += ["--dir", "/tmp/job", "--chdir", "/tmp/job", "--remount-ro", "/", "--", *launch.command]
        # Its own session has no terminal to type into. With `--new-session`, the sandbox would leave our group.
        return await asyncio.create_subprocess_exec(
            launch.bwrap,
            *arguments,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
            env=_ENVIRONMENT,
            pass_fds=descriptors,
            start_new_session=True,
        )
