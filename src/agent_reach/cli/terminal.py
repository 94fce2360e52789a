"""Printing and prompting. What users and tools wrote is shown as text, never as markup or escape codes."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from agent_reach.contracts.result import Status

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.text import Text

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
    _console(stderr=stderr).print(_text(text, style))


def show_beside(label: str, style: str, text: str) -> None:
    """At a terminal the text is wrapped to the right of its label. Anywhere else its lines stay whole."""
    screen, body = _console(), _text(text)
    lines = body.wrap(screen, max(screen.width - len(label), 20)) if screen.is_terminal else body.split()
    for number, line in enumerate(lines):
        screen.print(_text(" " * len(label) if number else label, style), line, sep="")


def show_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from agent_reach.answers.layout import aligned

    first, *rest = aligned([heading, *rows])
    show(first, "bold")
    show("\n".join(rest))


def show_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value), ensure_ascii=False, indent=2))


def complain(message: str) -> None:
    show(f"error: {message}", "red", stderr=True)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def progress(*, quiet: bool) -> "Progress":
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    return Progress(*columns, console=_console(stderr=True), disable=quiet, refresh_per_second=2)


def working(text: str) -> AbstractContextManager[object]:
    """A spinner, at a terminal."""
    return _console(stderr=True).status(text) if sys.stderr.isatty() else nullcontext()


def _console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, soft_wrap=True)


def _text(text: str, style: str = "") -> "Text":
    from rich.text import Text

    return Text(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), style=style)
