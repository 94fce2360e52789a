"""The `reach` command."""

import os
import sys


def main() -> None:
    from agent_reach.threads import any_abandoned

    try:
        _run()
    except SystemExit as leaving:
        if any_abandoned():  # Python would end such a thread by force, which aborts the process inside OCR's C++
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(leaving.code if isinstance(leaving.code, int) else int(bool(leaving.code)))
        raise


def _run() -> None:
    from agent_reach.cli.app import app
    from agent_reach.cli.terminal import BAD_INPUT, complain
    from agent_reach.errors import ReachError

    try:
        app(prog_name="reach")
    except ReachError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
