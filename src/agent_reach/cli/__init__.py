"""The `reach` command."""

import sys


def main() -> None:
    from agent_reach.cli.app import app
    from agent_reach.cli.terminal import BAD_INPUT, complain
    from agent_reach.errors import ReachError

    try:
        app(prog_name="reach")
    except ReachError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
