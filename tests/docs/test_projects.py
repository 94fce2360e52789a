"""Pages whose blocks make a project together."""

import json
import os
import sqlite3
from contextlib import closing

from agent_reach import ReachCenter
from manual.pages import ROOT, Page
from tests.docs.terminal import lines_of


def library(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def agent_for(folder, tool):
    (folder / "agents").mkdir()
    (folder / "agents/ops.yaml").write_text(f"agent_id: ops\ntools: [{tool}]")


def test_the_readmes_library_answers_its_chained_request(folder, save, terminal):
    readme = Page(ROOT, "README.md")
    for block in readme.blocks("yaml"):
        save(block)
    library(
        folder / "library.db",
        """
        CREATE TABLE members (member_id, name, joined);
        CREATE TABLE loans (member_id, title, due);
        INSERT INTO members VALUES (1, 'Tom Reed', '2020'), (2, 'Ada Byron', '2021');
        INSERT INTO loans VALUES (1, 'Tide Tables', '2027-01-05'), (2, 'Looms', '2027-01-09');
        """,
    )
    lines = [line for block in readme.blocks("sh") for line in lines_of(block.text) if line.startswith("reach ")]
    done = {line.split()[1]: terminal.run(line) for line in lines}
    assert {code for code, _ in done.values()} == {0}
    assert ("Looms" in done["ask"][1], "Tide Tables" in done["ask"][1]) == (True, False)


async def test_the_smallest_useful_project_answers(folder, save):
    for block in Page(ROOT, "docs/project-files.md").blocks("yaml"):
        save(block)
    rows = "CREATE TABLE books (book_id, title, author, shelf); INSERT INTO books VALUES (1, 'Emma', 'Austen', 'A3')"
    library(folder / "data/library.db", rows)
    async with ReachCenter.from_project(folder) as center:
        assert (await center.route("Find the book Emma")).final_answer == "Emma, by Austen, is on shelf A3."


async def test_a_function_becomes_a_tool(folder, save):
    tool, code = Page(ROOT, "docs/tools/python.md").blocks("yaml", "python")
    save(tool, "config/tools/quote.yaml")
    save(code, "shipping.py")
    agent_for(folder, "shipping_quote")
    async with ReachCenter.from_project(folder) as center:
        result = await center.route("What is the shipping fee for a 2 kg express parcel?")
    assert float(result.outputs[1]["fee"]) == 24


def test_an_installed_package_adds_a_tool_type(folder, save, terminal, monkeypatch):
    entry, code, tool = Page(ROOT, "docs/tools/connectors.md").blocks("toml", "python", "yaml")
    save(code, "site/acme_reach.py")
    save(tool, "config/tools/disk.yaml")
    agent_for(folder, "free_space")
    (info := folder / "site/acme_reach-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: acme-reach\nVersion: 1\n")
    (info / "entry_points.txt").write_text(entry.text.replace("project.entry-points.", "").replace('"', ""))
    (folder / "p.json").write_text(json.dumps({"steps": [{"step_id": 1, "skill": "free_space"}]}))
    monkeypatch.setenv("PYTHONPATH", str(folder / "site"), prepend=os.pathsep)
    _, printed = terminal.run("python -m agent_reach run p.json --json")  # entry points are read once in a process
    assert json.loads(printed)["outputs"]["1"]["free_bytes"] > 0
