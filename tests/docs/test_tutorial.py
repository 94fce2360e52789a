"""The tutorial, followed from top to bottom. Only its ports and run ids are replaced, and its installation left out."""

import re

import pytest

from drills.servers.process import free_port
from manual.pages import ROOT, Page
from tests.docs.terminal import lines_of

RUN_ID = re.compile(r"\b[0-9a-f]{8}(?:[0-9a-f]{24})?\b")
VARYING = re.compile(rf"{RUN_ID.pattern}| *\+?[\d.]+ ms\b|\b[01]\.\d\d\b")
EXIT_CODES = {"[needs_input]": 3, "[needs_approval]": 4}


def exchanges(transcript):
    for exchange in re.split(r"^\$ ", transcript.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = exchange.partition("\n")
        yield lines_of(command)[0], shown


def agrees(shown, printed):
    """Ids, times and probabilities may differ, and a line with only "…" stands for any lines."""
    shown, printed = ([line.rstrip() for line in VARYING.sub("#", text).splitlines()] for text in (shown, printed))
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "…" else re.escape(line) + "\n" for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed)) is not None


def test_each_command_prints_what_the_page_shows(terminal, save):
    ours = {"8000": str(free_port()), "9000": str(free_port())}
    for block in Page(ROOT, "docs/tutorial.md").blocks():
        save(block)
        for command, shown in exchanges(block.text) if block.language == "console" else ():
            code, printed = terminal.run(re.sub(r"\w+", lambda word: ours.get(word[0], word[0]), command))
            assert agrees(shown, printed), f"{block}: {command} printed:\n{printed}"
            assert code == next((code for status, code in EXIT_CODES.items() if status in shown), 0), command
            ours.update(zip(RUN_ID.findall(shown)[-1:], RUN_ID.findall(printed)[-1:], strict=False))
    assert len(ours) > 2, "no run was made"


@pytest.mark.parametrize(
    ("shown", "verdict"),
    [
        ("Hall A\nok in 9.1 ms\nrun 0a1b2c3d\n", True),
        ("…\nrun 0a1b2c3d\n", True),
        ("Hall B\n…\n", False),
        ("Hall A\n", False),
        ("", False),
    ],
)
def test_only_what_varies_may_differ(shown, verdict):
    assert agrees(shown, "Hall A\nok in 2 ms\nrun 99ff99ff\n") == verdict
