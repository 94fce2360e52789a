import textwrap

import pytest

from agent_reach.errors import ConfigError
from agent_reach.project.loader import load_project

LIBRARY = {
    "config/settings.yaml": "databases:\n  main: {url: 'sqlite:///data/main.db', seed: seed.sql}\n",
    "seed.sql": "CREATE TABLE books (id, title, alias); INSERT INTO books VALUES (1, '红楼梦', '石头记');",
    "config/tools/find.yaml": (
        "tool_id: find_book\ntool_type: sql\ndatabase: main\nsql: SELECT title FROM books WHERE id = :id\n"
    ),
    "agents/books.yaml": "agent_id: books\ntools: [find_book]\n",
}


@pytest.fixture
def write(tmp_path):
    """A small working project with these changes. A leading + adds to a file, and `None` leaves it out."""

    def write(changes=None, folder="library"):
        for name, content in (LIBRARY | (changes or {})).items():
            if content is None:
                continue
            if isinstance(content, str):
                kept = LIBRARY[name] if content.startswith("+") else ""
                content = (kept + textwrap.dedent(content.removeprefix("+"))).encode()
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return tmp_path / folder

    return write


@pytest.fixture
async def load(write):
    projects = []

    def load(changes=None, folder="library"):
        projects.append(load_project(write(changes, folder)))
        return projects[-1]

    yield load
    for project in projects:
        await project.close()


@pytest.fixture
def refusal(write):
    def refusal(changes):
        with pytest.raises(ConfigError) as caught:
            load_project(write(changes))
        return str(caught.value)

    return refusal
