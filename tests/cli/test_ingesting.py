import json

from tests import command
from tests.knowledge.samples import pdf, write


def test_documents_are_ingested_listed_searched_and_dropped(tmp_path):
    files = {"in/a.pdf": pdf("Cover.", "Leave is [b]15[/b] days."), "in/b.md": "Lunch.", "in/c.md": "Desks."}
    write(tmp_path, files | {"agents/a.yaml": "{agent_id: a, builtin: vec_kg}"})

    def reach(*arguments):
        done = command.reach(*arguments, "-p", tmp_path)
        assert done.returncode == 0
        return done.stdout

    assert reach("ingest", tmp_path / "in", "--collection", "hr", "--role", "hr") == "3 added\n"
    assert "no documents that these roles may read" in reach("search", "leave")
    assert reach("search", "leave", "-k", 1, "--role", "hr") == "in/a.pdf, page 2\nLeave is [b]15[/b] days.\n\n"
    (tmp_path / "in/b.md").unlink()
    assert reach("ingest", tmp_path / "in", "--drop-deleted") == "2 unchanged, 1 dropped\n"
    assert json.loads(reach("sources", "--remove", "in/c.md", "--json")) == [
        {"source_id": "in/a.pdf", "collection": "hr", "roles": ["hr"], "passages": 2}
    ]
