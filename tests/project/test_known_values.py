import sqlite3
from contextlib import closing
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from agent_reach.errors import ConfigError
from agent_reach.gateway.sql.database import Database

TOOL = "config/tools/find.yaml"
BOOKS = "values_from: {database: main, sql: 'SELECT id, title, alias FROM books'}"
LABELS = {"1": ["红楼梦", "石头记"]}


async def skill_of(project):
    return (await project.agents())[0].skills[0]


def change(project, sql):
    with closing(sqlite3.connect(project.root / "data/main.db", isolation_level=None)) as connection:
        connection.execute(sql)


async def test_a_query_adds_to_the_declared_values_and_labels(load):
    project = load({TOOL: f"+input_schema: {{id: {{type: integer, examples: [9, 1], labels: {{9: 九}}, {BOOKS}}}}}"})
    field = (await skill_of(project)).input_schema["properties"]["id"]
    assert field == {"type": "integer", "examples": [9, 1], "labels": {"9": ["九"], **LABELS}}
    assert project.has_live_values


@pytest.mark.parametrize("field", [f"items: {{type: string, {BOOKS}}}", f"items: string, {BOOKS}"])
async def test_the_values_of_a_list_go_to_its_items(load, field):
    skill = await skill_of(load({TOOL: f"+input_schema: {{id: {{type: array, {field}}}}}"}))
    items = {"type": "string", "examples": ["1"], "labels": LABELS}
    assert skill.input_schema["properties"]["id"] == {"type": "array", "items": items}


async def test_a_csv_file_gives_values_of_the_fields_type(load):
    table = '编号,书名,别名\r\n1,红楼梦,石头记\r\n\r\n,,\r\n2,"War, Peace",\r\n'.encode("utf-8-sig")
    project = load({TOOL: "+input_schema: {id: {type: integer, values_from: {file: b.csv}}}", "b.csv": table})
    field = (await skill_of(project)).input_schema["properties"]["id"]
    assert field == {"type": "integer", "examples": [1, 2], "labels": LABELS | {"2": ["War, Peace"]}}


async def test_an_output_gets_labels_from_the_same_single_query(load, monkeypatch):
    calls, run = [], Database.run
    monkeypatch.setattr(Database, "run", lambda *args, **options: calls.append(args) or run(*args, **options))
    project = load({TOOL: f"+input_schema: {{id: {{{BOOKS}}}}}\noutput_schema: {{title: {{{BOOKS}}}}}"})
    rows = (await skill_of(project)).output_schema["properties"]["rows"]
    assert rows["items"]["properties"]["title"] == {"labels": LABELS}
    assert len(calls) == 1


async def test_a_skill_changes_only_when_its_values_do(load):
    project = load({TOOL: f"+input_schema: {{id: {{{BOOKS}}}}}"})
    first = await skill_of(project)
    assert await skill_of(project) is first
    change(project, "UPDATE books SET id = 2, alias = NULL")
    assert (await skill_of(project)).input_schema["properties"]["id"] == {"examples": [2], "labels": {"2": ["红楼梦"]}}


async def test_a_source_that_fails_later_keeps_its_last_values(load, caplog):
    project = load({TOOL: f"+input_schema: {{id: {{{BOOKS}}}}}"})
    first = await skill_of(project)
    change(project, "DROP TABLE books")
    assert await skill_of(project) is first
    assert "no such table: books" in caplog.text


async def test_a_source_that_fails_at_first_names_its_field(load):
    project = load({TOOL: f"+input_schema: {{id: {{{BOOKS.replace('alias', 'nick')}}}}}"})
    with pytest.raises(ConfigError, match=r"find\.yaml: input_schema\.id\.values_from: .*no such column: nick"):
        await project.agents()


async def test_a_file_is_read_as_a_spreadsheet_saves_it(load):
    table = "id;title\r\n;\r\n1;红楼梦\r\n2;西游记\r\n".encode("utf-16")
    project = load({TOOL: "+input_schema: {id: {type: integer, values_from: {file: b.csv}}}", "b.csv": table})
    field = (await project.agents())[0].skills[0].input_schema["properties"]["id"]
    assert field["labels"] == {"1": ["红楼梦"], "2": ["西游记"]}


async def test_codes_saved_with_a_decimal_point_keep_their_labels(load):
    project = load(
        {TOOL: "+input_schema: {id: {type: integer, values_from: {file: b.csv}}}", "b.csv": "id,t\n1.0,红楼梦"}
    )
    assert (await skill_of(project)).input_schema["properties"]["id"]["labels"] == {"1": ["红楼梦"]}


@pytest.mark.parametrize(("table", "cause"), [("id,title\n", "no value"), ("title,id\n红楼梦,1\n", "first column")])
def test_a_file_that_gives_no_usable_value_is_refused(refusal, table, cause):
    assert cause in refusal({TOOL: "+input_schema: {id: {type: integer, values_from: {file: b.csv}}}", "b.csv": table})


async def test_a_file_in_utf8_is_never_taken_for_another_encoding(load):
    table = "id,name\n1,Ünïcödé ñ ¿¡§¶\n"
    project = load({TOOL: "+input_schema: {id: {type: integer, values_from: {file: b.csv}}}", "b.csv": table})
    assert (await skill_of(project)).input_schema["properties"]["id"]["labels"] == {"1": ["Ünïcödé ñ ¿¡§¶"]}


def test_a_workbook_that_unpacks_past_the_limit_is_refused_unread(refusal):
    with ZipFile(packed := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/sharedStrings.xml", bytes(100_000_001))
    files = {TOOL: "+input_schema: {id: {values_from: {file: b.xlsx}}}", "b.xlsx": packed.getvalue()}
    assert "b.xlsx: it unpacks to more than 100 MB" in refusal(files)
