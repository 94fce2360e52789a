"""`python -m drills.servers.keeper COMMAND...` runs a command, then names and kills every process that outlived it.

It exits 1 if there was one, and otherwise as the command did. Linux makes it the parent of every orphan below it, so it
also finds daemons and programs that hide their environment. On other systems it only runs the command.
"""

import ctypes
import os
import signal
import sys
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_GRACE_S = 3
"""For those that are already ending, because a pipe or a socket of theirs has closed."""


def keep(command):
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphans")
    code = _run(command)
    if left := _kill_descendants():
        print("These processes outlived the run, and have been killed:", *left, sep="\n  ", file=sys.stderr)
    return code or int(bool(left))


def _run(command):
    def forward(number, _frame):
        """To those that Ctrl-C would reach, such as pytest's workers."""
        for process in psutil.Process().children(recursive=True):
            with suppress(ProcessLookupError):
                if os.getpgid(process.pid) == os.getpgrp():
                    os.kill(process.pid, number)

    signal.signal(signal.SIGINT, lambda *_: None)  # the terminal sends Ctrl-C to the command too
    child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, forward)
    while True:
        ended, status = os.wait()  # orphans too, which would otherwise seem alive as zombies
        if ended == child:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


def _kill_descendants():
    """Each one's id and command line."""
    descendants, killed = psutil.Process().children, {}
    psutil.wait_procs(descendants(recursive=True), _GRACE_S)
    while alive := descendants(recursive=True):  # one may start another meanwhile
        for process in alive:
            with suppress(psutil.NoSuchProcess):
                if process.status() != psutil.STATUS_ZOMBIE:
                    killed[process.pid] = " ".join(process.cmdline())
                process.kill()
        psutil.wait_procs(alive, _GRACE_S)
    return [f"{number} {line}" for number, line in killed.items()]


if __name__ == "__main__":
    if sys.platform != "linux":
        os.execvp(sys.argv[1], sys.argv[1:])
    sys.exit(keep(sys.argv[1:]))
