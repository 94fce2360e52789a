"""The README's examples, run as they are written."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from agent_reach import ReachCenter

README = (Path(__file__).parent.parent / "README.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", README, re.DOTALL)


def test_the_python_example_prints_what_its_comment_says():
    [code] = blocks("python")
    [promised] = re.findall(r"print\(.*\)  # (.*)", code)
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == promised


async def test_the_library_project_answers_its_chained_request(tmp_path):
    for block in blocks("yaml"):
        path = tmp_path / block.splitlines()[0].removeprefix("# ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block, encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / "library.db")) as library:
        library.executescript("""
            CREATE TABLE members (member_id, name, joined);
            CREATE TABLE loans (member_id, title, due);
            INSERT INTO members VALUES (1, 'Tom Reed', '2020'), (2, 'Ada Byron', '2021');
            INSERT INTO loans VALUES (1, 'Tide Tables', '2027-01-05'), (2, 'Looms', '2027-01-09');
        """)
    async with ReachCenter.from_project(tmp_path) as center:
        result = await center.route(re.search(r'reach ask "(.*)"', README)[1])
    assert result.outputs[2]["rows"] == [{"title": "Looms", "due": "2027-01-09"}]
