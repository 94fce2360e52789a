"""The `reach` command in the test's own process, which spares it seconds of imports and of loading the encoders.

A test of signals, of a terminal, or of what passes between two live processes needs a real one.
"""

import io
import logging
import sys
from contextlib import chdir
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from agent_reach.cli import _run


def reach(*arguments, cwd=".", typed=""):
    """Gives what `subprocess.run` would. It must not be called under a running loop."""
    command, out, errors = ["reach", *map(str, arguments)], io.StringIO(), io.StringIO()
    with (
        chdir(cwd),
        patch.multiple(sys, argv=command, stdin=io.StringIO(typed), stdout=out, stderr=errors),
        patch.object(logging.root, "handlers", []),  # pytest's would keep warnings from stderr
        pytest.raises(SystemExit) as leaving,
    ):
        _run()
    return CompletedProcess(command, leaving.value.code or 0, out.getvalue(), errors.getvalue())
