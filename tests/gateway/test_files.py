import asyncio
import csv
import fcntl
import json
import os
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from agent_reach.errors import ConfigError

PIECES = ['"', "'", "../", "..", "/", "\n", "\r\n", "{{7*7}}", "=", "+", "-", "@", "\t", ",", ";", "|", " ", "好", "a"]


def hostile(count):
    texts = []
    pieces = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
    settings(max_examples=count)(given(pieces)(lambda text: texts.append(text)))()
    return texts


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.txt").write_text("secret")
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def files(make_tool, folder):
    return lambda operation, **fields: make_tool({}, tool_type="file", folder="files", operation=operation, **fields)


def cells(path, encoding="utf-8-sig", **dialect):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file, **dialect))


async def test_a_written_file_is_listed_and_read_and_not_replaced(files, folder):
    write, read = await files("write"), await files("read")
    listing = await files("list", path="{path}", pattern="*.txt", max_rows=2)
    assert (write.skill.effect, read.skill.effect, listing.skill.effect) == ("write", "read", "read")
    assert (await write(path="三月/a.txt", text="你好")).output == {"path": "三月/a.txt", "bytes": 6}
    assert "exists" in (await write(path="三月/a.txt", text="other")).message
    assert (await read(path="三月/a.txt")).output == {"text": "你好"}
    assert (await read(path="四月/a.txt")).status == "not_found"
    assert os.listdir(folder / "三月") == ["a.txt"]  # noqa: PTH208
    for name in ("0.png", ".hidden.txt", "b.txt", "c.txt"):
        (folder / "三月" / name).touch()
    listed = (await listing(path="三月/")).output
    assert [(row["path"], row["bytes"]) for row in listed["rows"]] == [("三月/a.txt", 6), ("三月/b.txt", 0)]
    assert listed["truncated"]
    assert [row["kind"] for row in (await listing(path="")).output["rows"]] == ["folder"]


async def test_overwriting_swaps_the_whole_file_and_keeps_its_permissions(files, folder):
    (path := folder / "a.txt").write_text("old")
    path.chmod(0o600)
    with path.open() as reader:
        await (await files("write", overwrite=True))(path="a.txt", text="new")
        assert (reader.read(), path.read_text(), path.stat().st_mode & 0o777) == ("old", "new", 0o600)


@pytest.mark.parametrize("operation", ["read", "list", "write", "append"])
async def test_no_path_or_link_leads_out(files, folder, operation):
    outside = folder.parent / "outside"
    (folder / "door").symlink_to(outside)
    (folder / "soft.txt").symlink_to(outside / "secret.txt")
    (folder / "dangling.txt").symlink_to(outside / "new.txt")
    (folder / "hard.txt").hardlink_to(outside / "secret.txt")
    os.mkfifo(folder / "pipe")
    tool = await files(operation, path="{path}", overwrite=operation == "write")
    for path in (
        *("../outside/secret.txt", "..", "a/../../outside/new.txt", str(outside / "secret.txt"), str(outside), "/"),
        *("door", "door/secret.txt", "door/new.txt", "soft.txt", "dangling.txt", "hard.txt", "pipe", "a\0", ".env"),
    ):
        reply = await tool(path=path, **{"text": "x"} if operation in ("write", "append") else {})
        assert (path, reply.status, reply.fault) == (path, "failed", "request")
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"secret.txt": "secret"}


async def test_a_folder_that_keeps_turning_into_a_link_is_never_read_through(files, folder):
    (folder / "real").mkdir()
    (folder / "real/secret.txt").write_text("inside")
    (folder / "link").symlink_to(folder.parent / "outside")
    read, done = await files("read"), threading.Event()

    def swap():
        while not done.is_set():
            for name in ("real", "link"):
                (folder / name).rename(folder / "sub")
                done.wait(0.0001)
                (folder / "sub").rename(folder / name)

    swapping = asyncio.create_task(asyncio.to_thread(swap))
    try:
        texts = {(await read(path="sub/secret.txt")).output.get("text") for _ in range(300)}
    finally:
        done.set()
        await swapping
    assert "secret" not in texts


async def test_an_argument_in_a_path_is_one_name_or_is_refused(files, folder):
    write, written = await files("write", path="notes/{name}.txt", overwrite=True), set()
    for name in hostile(60):
        if (reply := await write(name=name, text=name)).status == "ok":
            written.add(folder / "notes" / f"{name}.txt")
            assert (folder / reply.output["path"]).read_bytes() == name.encode()
    assert written
    assert {path for path in folder.parent.rglob("*.txt") if path.name != "secret.txt"} == written
    assert {path.parent for path in written} == {folder / "notes"}


async def test_text_is_never_a_formula_and_reads_back_as_it_was(files, folder):
    write, read = await files("write", path="t.csv", overwrite=True), await files("read", path="t.csv")
    for text in [*hostile(60), "=1+1", " =1", "-1+1", "＝1", "'=1", "a\n|b|c|\n|d|e|\n|f|g|\n"]:
        await write(rows=[{"=id": -5, "note": text, "exact": "-0.10"}])
        header, (number, note, exact) = cells(folder / "t.csv")
        assert (header[0], number, exact) == ("'=id", "-5", "-0.10")
        assert note in (text, f"'{text}")
        assert not note.lstrip().startswith(tuple("=+-@＝"))
        [row] = (await read()).output["rows"]
        assert (row["=id"], row["note"].strip()) == ("-5", text.strip())


async def test_text_cannot_be_written_under_a_tables_name(files, folder):
    assert "only as rows" in (await (await files("write"))(path="a.CSV", text="=1+1")).message
    assert not list(folder.iterdir())


@pytest.mark.parametrize(("encoding", "separator"), [("gb18030", ","), ("utf-16", "\t"), ("utf-8-sig", ";")])
async def test_a_table_is_read_and_continued_as_it_was_saved(files, folder, encoding, separator):
    (path := folder / "t.csv").write_bytes(
        "客户名称,金额\r\n北京贸易公司,12.50".replace(",", separator).encode(encoding)
    )
    append = await files("append", path="t.csv", input_schema={"金额": "number", "客户名称": "string"})
    await append(金额=-3, 客户名称="=上海")
    assert cells(path, encoding, delimiter=separator)[1:] == [["北京贸易公司", "12.50"], ["'=上海", "-3"]]
    output = (await (await files("read", path="t.csv", max_rows=1))()).output
    assert output == {"rows": [{"客户名称": "北京贸易公司", "金额": "12.50"}], "truncated": True}


async def test_a_workbook_is_read_as_rows(files, folder):
    book = Workbook()
    for row in (["name", "n"], ["张三", 2]):
        book.active.append(row)
    book.save(folder / "t.xlsx")
    assert (await (await files("read", path="t.xlsx"))()).output["rows"] == [{"name": "张三", "n": "2"}]


async def test_json_keeps_every_digit_when_it_is_read_and_added_to(files, folder):
    (folder / "a.json").write_text("[0.1234567890123456789012]")
    await (await files("append", path="a.json"))(data={"名": None})
    assert (await (await files("read", path="a.json"))()).output == {
        "items": ["0.1234567890123456789012", {"名": None}]
    }
    await (await files("write", path="b.json", input_schema={"n": "integer"}))(n=1)
    assert json.loads((folder / "b.json").read_text()) == {"n": 1}


async def test_appends_at_once_lose_no_line(files, folder):
    tools = [await files("append", path="log.txt") for _ in range(2)]
    await asyncio.gather(*(tools[n % 2](text=str(n)) for n in range(20)))
    assert sorted(map(int, (folder / "log.txt").read_text().splitlines())) == list(range(20))


async def test_a_write_that_timed_out_waiting_does_not_happen_later(files, folder):
    hasty, patient = await files("append", path="a.txt", timeout_ms=100), await files("append", path="a.txt")
    holder = os.open(folder, os.O_RDONLY)
    fcntl.flock(holder, fcntl.LOCK_EX)
    assert (await hasty(text="late")).status != "ok"
    os.close(holder)
    await patient(text="next")
    assert (folder / "a.txt").read_text() == "next\n"


@pytest.mark.parametrize(
    ("name", "old", "arguments", "words"),
    [
        ("a.txt", b"x" * 90, {"text": "y" * 20}, "raise `max_bytes`"),
        ("a.json", b"{}", {"data": 1}, "not hold a list"),
        ("a.json", b"[1,", {"data": 1}, "is not JSON"),
        ("a.csv", b"name\n", {"rows": [{"nmae": 1}]}, "did you mean 'name'"),
    ],
)
async def test_a_refused_append_leaves_the_file_as_it_was(files, folder, name, old, arguments, words):
    (folder / name).write_bytes(old)
    assert words in (await (await files("append", path=name, max_bytes=100))(**arguments)).message
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {name: old}


async def test_a_huge_file_and_a_missing_folder_are_explained(files, folder):
    read = await files("read")
    with (folder / "big.txt").open("wb") as file:
        file.truncate(10**10)
    assert "max_bytes" in (await read(path="big.txt")).message
    (folder / "big.txt").unlink()
    folder.rmdir()
    assert "folder does not exist" in (await read(path="a.txt")).message


@pytest.mark.parametrize(
    ("operation", "fields", "words"),
    [
        ("read", {"path": "../{name}"}, "path: .* not a path inside"),
        ("read", {"input_schema": {"path": "string", "month": "string"}}, "does not use 'month'"),
        ("append", {"effect": "read"}, "no read"),
        ("append", {"idempotent": True}, "repeated safely"),
        ("write", {"path": "a.xlsx"}, "not written"),
    ],
)
async def test_a_faulty_file_is_explained(files, operation, fields, words):
    with pytest.raises(ConfigError, match=words):
        await files(operation, **fields)
