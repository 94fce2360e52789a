import asyncio
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from agent_reach import User
from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.embedding.encoders import ENGLISH_MODELS
from agent_reach.errors import KnowledgeError
from agent_reach.knowledge import archive, cells
from agent_reach.knowledge.library import Knowledge
from tests.knowledge.samples import pdf, write

THINGS = [
    "cat",
    "dog",
    "horse",
    "piano",
    "violin",
    "train",
    "bicycle",
    "apple",
    "bread",
    "coffee",
    "river",
    "mountain",
    "doctor",
    "teacher",
    "rain",
    "snow",
]
CHINESE = {"piano": "钢琴", "coffee": "咖啡", "bicycle": "自行车", "doctor": "医生"}


def texts(things):
    return [{"id": thing, "text": f"A note on the {thing}."} for thing in things]


@asynccontextmanager
async def opened(folder, model=None, **settings):
    knowledge = Knowledge(KnowledgeSettings(**settings), folder / ".reach", model)
    try:
        yield knowledge
    finally:
        await knowledge.close()


@pytest.fixture
async def knowledge(tmp_path):
    async with opened(tmp_path) as one:
        yield one


async def found(knowledge, query, k=1, **options):
    return [hit.source_id for hit in await knowledge.search(query, k, **options)]


def statuses(report):
    return {file.source_id: file.status for file in report}


@pytest.fixture(scope="module")
def milvus_url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = tmp_path_factory.mktemp("milvus")
    command = [sys.executable, "-m", "milvus_lite", "server", "--data-dir", home, "--host", "127.0.0.1", "--port", port]
    with subprocess.Popen(list(map(str, command)), cwd=home, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(params=["embedded", "server"])
def url(request):
    return request.getfixturevalue("milvus_url") if request.param == "server" else None


async def test_400_chinese_characters_are_stored_whole_and_found_at_once(center):
    text = "仓库每天盘点一次库存。" * 35 + "冷链药品必须在二至八度保存好。"
    assert len(text) == 400
    await center.knowledge.add_texts([{"id": "rules", "text": text}, *texts(THINGS[:3])])
    best, _ = await center.knowledge.search("药品的保存温度")
    assert (best.source_id, best.text) == ("rules", text)


async def test_meaning_finds_what_shares_no_word_as_cells_divide_and_after_reopening(tmp_path, url, monkeypatch):
    monkeypatch.setattr(cells, "CELL_ROWS", 6)
    async with opened(tmp_path, url=url) as knowledge:
        for start in (0, 5, 10):
            await knowledge.add_texts(texts(THINGS[start : start + 6]))
            await knowledge.index()
        await knowledge.remove("cat")
        assert sorted(await found(knowledge, "东西", 50)) == sorted(THINGS[1:])
    async with opened(tmp_path, url=url) as knowledge:
        assert sorted(await found(knowledge, "东西", 50)) == sorted(THINGS[1:])
        for thing, chinese in CHINESE.items():
            assert await found(knowledge, chinese) == [thing]
        monkeypatch.setattr(cells, "SEARCHED_ROWS", 1)
        assert 1 <= len(await found(knowledge, "东西", 50)) <= 6
    assert (tmp_path / ".reach/knowledge/milvus").exists() == (url is None)


async def test_words_find_a_code_that_has_no_meaning(knowledge):
    await knowledge.add_texts({"id": n, "text": f"Fault E{n} means a loose cable."} for n in range(4400, 4440))
    assert await found(knowledge, 'what is "ｅ4417" OR NOT (this*)?') == ["4417"]


async def test_roles_filter_before_ranking(tmp_path, url):
    async with opened(tmp_path, url=url) as knowledge:
        await knowledge.add_texts([{"id": "open", "text": "Pay day is the tenth."}])
        secret = [{"id": f"pay{n}", "text": f"The salary of manager {n}."} for n in range(35)]
        await knowledge.add_texts(secret, collection="hr", roles=["hr"])
        await knowledge.add_texts([{"id": "pay0", "text": "The salary of the new manager."}])
        for user in (None, User(id="li", roles=["sales"])):
            assert await found(knowledge, "manager salary", 2, user=user) == ["open"]
            assert await found(knowledge, "manager salary", user=user, collections=["hr"]) == []
        assert await found(knowledge, "new manager salary", user=User(id="wu", roles=["hr"])) == ["pay0"]


async def test_ingesting_again_replaces_duplicates_nothing_and_can_drop(knowledge, tmp_path):
    docs = write(tmp_path / "docs", {"a.md": "Leave is ten days.", "b/c.txt": "Lunch is free.", "d.txt": "Desks."})
    write(tmp_path, {"docs2/e.txt": "Parking.", "docs/~$a.docx": "x", "docs/.git/f.txt": "x"})
    await knowledge.add_texts([{"id": "docs/note", "text": "Not from a file."}])
    await knowledge.ingest(docs, tmp_path / "docs2")
    assert await found(knowledge, "leave") == ["docs/a.md"]
    write(docs, {"a.md": "Leave is twenty days."})
    (docs / "d.txt").unlink()
    (tmp_path / "docs2/e.txt").unlink()
    assert statuses(await knowledge.ingest(docs)) == {"docs/a.md": "replaced", "docs/b/c.txt": "unchanged"}
    assert statuses(await knowledge.ingest(docs, drop_deleted=True))["docs/d.txt"] == "dropped"
    left = {hit.text for hit in await knowledge.search("leave", 10)}
    assert left == {"Leave is twenty days.", "Lunch is free.", "Parking.", "Not from a file."}


async def test_a_moved_project_duplicates_nothing(tmp_path):
    async with opened(write(tmp_path / "old", {"docs/a.md": "Leave."})) as knowledge:
        await knowledge.ingest(tmp_path / "old/docs")
    async with opened((tmp_path / "old").rename(tmp_path / "new")) as knowledge:
        assert statuses(await knowledge.ingest(tmp_path / "new/docs")) == {"docs/a.md": "unchanged"}


async def test_bad_files_are_named_and_cost_neither_the_others_nor_their_own_last_version(knowledge, tmp_path):
    docs = write(tmp_path / "docs", {"a.pdf": pdf("Boats float.")})
    await knowledge.ingest(docs)
    write(docs, {"a.pdf": pdf("x", encrypted=True), "b.txt": "", "c.pdf": pdf(None, "Owls hunt at night.")})
    (docs / "link.txt").symlink_to(write(tmp_path, {"outside.txt": "Private."}) / "outside.txt")
    report = await knowledge.ingest(docs, drop_deleted=True)
    assert [(file.status, file.message.split(";")[0]) for file in report] == [
        ("skipped", "a.pdf: it is encrypted"),
        ("skipped", "b.txt: it is empty"),
        ("added", "c.pdf: no text on page 1"),
        ("skipped", "link.txt: it is a link, or cannot be opened as a file"),
    ]
    assert [(hit.name, hit.page) for hit in await knowledge.search("owls", 5)] == [("c.pdf", 2), ("a.pdf", 1)]


@pytest.mark.parametrize("bad", [{"id": "b"}, {"id": "b", "text": " "}, {"id": "cat", "text": "Other."}, "text"])
async def test_one_bad_text_adds_none(knowledge, bad):
    with pytest.raises(KnowledgeError, match="othing was added"):
        await knowledge.add_texts([*texts(["cat"]), bad])
    assert await knowledge.search("cat") == []


async def test_vectors_are_made_again_for_another_encoder(tmp_path):
    async def scores(folder, model):
        async with opened(folder, model) as knowledge:
            await knowledge.add_texts(texts(THINGS[:5]))
            return [(hit.source_id, hit.score) for hit in await knowledge.search("puppy", 5)]

    before, after = await scores(tmp_path, None), await scores(tmp_path, ENGLISH_MODELS[0])
    assert before != after == await scores(tmp_path / "fresh", ENGLISH_MODELS[0])


async def test_a_lost_index_is_made_again(tmp_path):
    async with opened(tmp_path) as knowledge:
        await knowledge.add_texts(texts(CHINESE))
        await knowledge.index()
    shutil.rmtree(tmp_path / ".reach/knowledge/milvus")
    async with opened(tmp_path) as knowledge:
        assert await found(knowledge, "咖啡") == ["coffee"]


async def test_a_newer_format_is_refused_unchanged(tmp_path):
    file = write(tmp_path / ".reach/knowledge", {"documents.db": b""}) / "documents.db"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    async with opened(tmp_path) as knowledge:
        with pytest.raises(KnowledgeError, match=r"format 99.*upgrade"):
            await knowledge.add_texts(texts(["cat"]))
    assert file.read_bytes() == before


async def test_a_server_that_is_down_is_named_and_loses_nothing(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        async with opened(tmp_path, url=url, token="hunter2") as knowledge:
            await knowledge.add_texts(texts(CHINESE))
            with pytest.raises(KnowledgeError, match=f"Milvus at {url} cannot be used.*knowledge.url") as raised:
                await knowledge.search("咖啡")
    assert "hunter2" not in str(raised.value)
    async with opened(tmp_path) as knowledge:
        assert await found(knowledge, "咖啡") == ["coffee"]


async def test_a_second_searcher_of_the_embedded_index_is_told_what_to_do(knowledge, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "_LOCK_WAIT_S", 0.1)
    await knowledge.add_texts(texts(["cat"]))
    await knowledge.index()
    async with opened(tmp_path) as second:
        with pytest.raises(KnowledgeError, match=r"another process is searching.*knowledge\.url"):
            await second.search("cat")
        await knowledge.close()
        assert await found(second, "cat") == ["cat"]


async def test_the_command_ingests_while_another_process_searches(knowledge, tmp_path):
    write(tmp_path, {"agents/a.yaml": "{agent_id: a, builtin: vec_kg}", "in/a.md": "Coffee.", "in/b.pdf": pdf(None)})
    await knowledge.add_texts(texts(["cat"]))
    await knowledge.index()
    command = [sys.executable, "-m", "agent_reach", "ingest", "in", "--collection", "bar", "--role", "staff"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "1 added, 1 skipped\n"), done.stderr
    assert "2/2" in done.stderr
    assert "skipped: b.pdf: it is a scan" in done.stderr
    assert await found(knowledge, "咖啡", user=User(id="li", roles=["staff"])) == ["in/a.md"]
    assert await found(knowledge, "咖啡") == ["cat"]


KILLED = """
import asyncio, json, os, sys
from pathlib import Path
from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.knowledge import cells, library, milvus

async def main():
    knowledge = library.Knowledge(KnowledgeSettings(), Path(".reach"), None)
    await knowledge.ingest("first")
    await knowledge.index()
    print(json.dumps(sorted(os.environ)), flush=True)
    await knowledge.ingest("second")
    cells.CELL_ROWS, milvus.Milvus.insert = 2, lambda *_: os.kill(os.getpid(), 9)
    await knowledge.index()

asyncio.run(main())
"""


async def test_a_kill_while_a_cell_divides_loses_nothing_and_no_dotenv_was_read(knowledge, tmp_path):
    files = {"first/a.txt": "Piano.", "first/b.txt": "Coffee.", "second/c.txt": "Doctor.", ".env": "STRAY=1"}
    done = subprocess.run([sys.executable, "-c", KILLED], cwd=write(tmp_path, files), capture_output=True, text=True)
    assert done.returncode == -9, done.stderr
    assert not {"STRAY", "PYTHON_DOTENV_DISABLED"} & set(json.loads(done.stdout)) - set(os.environ)
    hits = await asyncio.gather(*(found(knowledge, word) for word in ("钢琴", "咖啡", "医生")))
    assert [Path(source).stem for [source] in hits] == ["a", "b", "c"]


async def test_an_ingest_that_is_cut_short_goes_on_where_it_stopped(knowledge, tmp_path):
    docs = write(tmp_path / "docs", {"a.txt": "Piano.", "b.txt": "Coffee."})

    def stop(done, _):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        await knowledge.ingest(docs, progress=stop)
    assert statuses(await knowledge.ingest(docs)) == {"docs/a.txt": "unchanged", "docs/b.txt": "added"}
