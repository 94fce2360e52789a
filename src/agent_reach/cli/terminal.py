"""Printing and prompting. What users and tools wrote is shown as text, never as markup or escape codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.text import Text

from agent_reach.answers.layout import aligned
from agent_reach.contracts.result import Status

BAD_INPUT = 2
EXIT_CODES = {
    Status.DONE: 0,
    Status.FAILED: 1,
    Status.NEEDS_INPUT: 3,
    Status.NEEDS_APPROVAL: 4,
    Status.AMBIGUOUS: 5,
    Status.NO_ROUTE: 6,
    Status.PARTIAL: 7,
    Status.REJECTED: 8,
    Status.CANCELLED: 9,
    Status.UNKNOWN_OUTCOME: 10,
    Status.RUNNING: 11,
    Status.DECLINED: 12,
    Status.EXPIRED: 13,
    Status.STALLED: 14,
}

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    console = Console(stderr=stderr, soft_wrap=True)
    console.print(Text(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), style=style))


def show_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    first, *rest = aligned([heading, *rows])
    show(first, "bold")
    show("\n".join(rest))


def show_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value), ensure_ascii=False, indent=2))


def complain(message: str) -> None:
    show(f"error: {message}", "red", stderr=True)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
