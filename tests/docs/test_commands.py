"""Every `reach …` in the manual is parsed, and those in shell blocks are run, unless they are listed here."""

import re
import shutil

import pytest
from typer.main import get_command

from agent_reach.cli.app import app
from agent_reach.cli.setup import EXAMPLE
from manual.pages import pages
from tests.docs.terminal import lines_of, reach_calls

NOT_RUN = {
    "reach serve": "it runs until it is stopped; the tutorial's test starts one",
    "reach node": "it needs a server or a broker, and runs until it is stopped; tests/server/nodes start both",
    "reach demo": "it is slow; tests/cli and tests/checks run it",
    "reach check": "it needs a record; tests/checks runs it",
    "reach review": "it needs a finished check; tests/checks runs it",
    "reach encoder export": "it copies hundreds of megabytes; tests/embedding covers the export",
    "reach graph load": "it needs a model to read the PDF; tests/knowledge/graph covers loading",
    'reach ask -p my-shop "What is the balance': "it needs the CRM's server; tests/example/test_crm.py starts it",
}
FOLLOWED_WHOLE = {"README.md": "test_projects.py", "docs/tutorial.md": "test_tutorial.py"}
ROOT_COMMAND = get_command(app)
PAGES = pages()


def typed(page):
    for block in page.blocks("sh", "bash", "shell", "console"):
        lines = lines_of(block.text)
        if block.language == "console":
            lines = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        yield from ((block, line) for line in lines)


def runnable(page):
    return [line for _, line in typed(page) if line.startswith("reach ") and not line.startswith(tuple(NOT_RUN))]


def resolved(arguments):
    command, rest = ROOT_COMMAND, list(arguments)
    while rest and hasattr(command, "commands") and not rest[0].startswith("-"):
        assert rest[0] in command.commands, f"there is no command {rest[0]!r}"
        command = command.commands[rest.pop(0)]
    return command, rest


def parse(arguments):
    command, rest = resolved(arguments)
    if "--help" not in rest:
        command.make_context("reach", rest)


def parse_mention(text):
    """Running text may leave out arguments, and put placeholders or brackets for others."""
    command, rest = resolved([word for word in text.split()[1:] if word not in ("…", "...")])
    known = {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}
    for option in re.findall(r"(?<![\w-])--?[a-z][\w-]*", re.sub(r'"[^"]*"', "", " ".join(rest))):
        assert option in known, f"there is no option {option}"


CALLS = [(block, call) for page in PAGES for block, line in typed(page) for call in reach_calls(line)]
MENTIONS = {code.text: code for page in PAGES for code in page.inline_code() if code.text.startswith("reach ")}


@pytest.mark.parametrize("arguments", [pytest.param(call, id=f"{block} {call[0]}") for block, call in CALLS])
def test_a_command_in_a_shell_block_parses(arguments):
    parse(arguments)


@pytest.mark.parametrize("text", [pytest.param(text, id=f"{code} {text}") for text, code in MENTIONS.items()])
def test_a_command_in_running_text_names_real_commands_and_options(text):
    parse_mention(text)


@pytest.mark.parametrize("line", ["reach tokens list", "reach token delete ann", "reach ask hello --verbose"])
def test_an_unknown_command_or_option_fails(line):
    with pytest.raises(Exception, match=r"(?i)no (such )?(command|option)"):
        parse(next(reach_calls(f'echo "$({line})"')))
    with pytest.raises(AssertionError, match=r"no (command|option)"):
        parse_mention(line)


@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page.name) for page in PAGES if runnable(page) and page.name not in FOLLOWED_WHOLE]
)
def test_a_pages_commands_run_in_order_in_the_example_shop(page, terminal, folder):
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True)
    lines = runnable(page)
    if "reach init my-shop" not in lines:
        shutil.copytree(EXAMPLE, folder / "my-shop")
    if any("rules.docx" in line for line in lines):
        import docx

        rules = docx.Document()
        rules.add_paragraph("7.2 批记录必须包含灭菌温度曲线。")
        rules.save(folder / "rules.docx")
    for line in lines:
        code, printed = terminal.run(line)
        assert code == 0, f"{line} printed:\n{printed}"


def test_every_exception_is_still_needed():
    lines = [line for page in PAGES for _, line in typed(page)]
    assert [start for start in NOT_RUN if not any(line.startswith(start) for line in lines)] == []
