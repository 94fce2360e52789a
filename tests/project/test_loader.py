import asyncio
import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_reach import ReachCenter
from agent_reach.errors import ConfigError
from agent_reach.project.loader import load_project

SETTINGS, TOOL, AGENT = "config/settings.yaml", "config/tools/find.yaml", "agents/books.yaml"
API = "tool_id: crm\ntool_type: api\nendpoint: http://crm.test/{id}\n"


async def test_a_project_loads_from_any_working_directory(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = load()
    assert not (project.root / "data").exists()
    [node] = await project.agents()
    assert (node.skills[0].description, node.skills[0].effect, node.timeout_ms) == ("find book", "read", 15_000)
    async with ReachCenter.from_project(project.root) as center:
        result = await center.run({"steps": [{"step_id": 1, "skill": "find_book", "params": {"id": 1}}]})
    assert result.outputs[1]["rows"] == [{"title": "红楼梦"}]
    assert (project.data_dir, project.notices, project.has_live_values) == (project.root / ".reach", [], False)
    assert (project.root / "data/main.db").exists()


@pytest.mark.parametrize("content", ["", "{}", "# nothing yet\n", "databases:\nrouting:\n"])
async def test_empty_settings_are_valid(load, content):
    project = load({SETTINGS: content, TOOL: None, AGENT: None})
    assert (project.settings.approval, project.settings.limits.sql_rows, await project.agents()) == ("risky", 200, [])


def test_a_folder_that_is_no_project_is_refused(tmp_path):
    with pytest.raises(ConfigError, match=r"no such folder.*reach init"):
        load_project(tmp_path / "absent")
    with pytest.raises(ConfigError, match="is not a project"):
        load_project(tmp_path)


async def test_files_load_as_editors_save_them(load):
    tool = {"tool_id": "one", "tool_type": "sql", "database": "main", "sql": "SELECT 1 AS n"}
    project = load(
        {
            "config/tools/ONE.JSON": json.dumps(tool, indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
            "agents/more.YML": "agent_id: 更多\r\ntools:\r\n  - one\r\n".encode("utf-8-sig"),
            "agents/._more.yml": b"\x00\xff",
            TOOL: "+input_schema: {id: {type: string, default: 2024-05-01, examples: [no]}}",
        }
    )
    books, more = await project.agents()
    assert (more.agent_id, more.skills[0].name) == ("更多", "one")
    assert books.skills[0].input_schema["properties"]["id"] == {
        "type": "string",
        "default": "2024-05-01",
        "examples": ["no"],
    }


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        (AGENT, "agent_id: books\ntools: [a\nname: b: c\n", ["line 3", "invalid YAML"]),
        (AGENT, "+agent_id: again", ["line 3", 'duplicate key "agent_id"']),
        (AGENT, "- a list", ["one mapping"]),
        (AGENT, "agent_id: 书".encode("gbk"), ["not UTF-8"]),
        (AGENT, "agent_id: books".encode("utf-16"), ["not UTF-8"]),
        (AGENT, "+domian: x", ["unknown key 'domian'", "did you mean 'domain'"]),
        (AGENT, "name: x", ["agent_id: is required"]),
        (AGENT, "agent_id: books\ntools: [find_bok]", ["tools: unknown tool 'find_bok'", "'find_book'"]),
        (AGENT, "agent_id: books\ntools: [find_book, find_book]", ["offered 2 times"]),
        (AGENT, "+fallback_agent_id: desk", ["fallback_agent_id: unknown agent 'desk'"]),
        (AGENT, "+fallback_agent_id: books", ["its own fallback"]),
        (AGENT, "+skills: [{name: a, description: b}]", ["handler: is required"]),
        (AGENT, "+name: ${REACH_TEST_UNSET}", ["name: ${REACH_TEST_UNSET} is not set"]),
        ("agents/copy.yaml", "agent_id: books", ["duplicate id 'books'", AGENT]),
        ("config/tools/z.yaml", API.replace("crm\n", "find_book\n"), ["duplicate id 'find_book'", TOOL]),
        ("config/tools/z.json", '{\n"tool_id": "z",\n oops}', ["line 3", "invalid JSON"]),
        ("config/tools/z.json", '{"tool_id": "z", "tool_id": "y"}', ["duplicate key 'tool_id'"]),
        ("config/tools/z.yaml", "tool_id: z\ntool_type: sqll", ["tool_type", "did you mean 'sql'"]),
        ("config/tools/z.yaml", "tool_id: z\ntool_type: sql\ndatabase: man\nsql: SELECT 1", ["unknown database"]),
        ("config/tools/z.yaml", "tool_id: z\ntool_type: sql\ndatabase: main\nsql: SELECT (", ["sql: ", "parse"]),
        ("config/tools/z.yaml", API + "input_schema: {key: string}", ["endpoint: the parameter 'id'"]),
        ("config/tools/z.yaml", API + "auth: {type: bearer, credential: crm}", ["unknown credential 'crm'"]),
        (TOOL, "+input_schema: {id: strng}", ["input_schema", "did you mean 'string'"]),
        (TOOL, "+input_schema: {id: {pattern: '('}}", ["input_schema", "invalid schema"]),
        (TOOL, "+input_schema: {idd: string}", ["the parameter 'id' is not in input_schema"]),
        (TOOL, "+input_schema: {id: string, year: integer}", ["'year', which the SQL ignores"]),
        (TOOL, "+input_schema: {id: {type: integer, default: x}}", ["input_schema.id.default"]),
        (TOOL, "+input_schema: {id: {values_from: {file: no.csv}}}", ["input_schema.id.values_from", "no.csv"]),
        (TOOL, "+input_schema: {id: {values_from: {database: main}}}", ["either `database` and `sql`"]),
        (TOOL, "+input_schema: {id: {values_from: {database: main, sql: DELETE FROM books}}}", ["write a SELECT"]),
        (TOOL, "+answer: {en: '{% if %}'}", ["answer.en: "]),
        (TOOL, "+answer: {{ title }}", ["starts with a brace"]),
        (TOOL, "+[a, b]: c", ["used as a key"]),
        (SETTINGS, "+timezone: Asia/Shanghia", ["timezone", "Asia/Shanghai"]),
        (SETTINGS, "+limits: {sql_row: 1}", ["limits", "did you mean 'sql_rows'"]),
        (SETTINGS, "+fallback_agent_id: desk", ["unknown agent 'desk'"]),
        (SETTINGS, "+credentials: {unused: '${REACH_TEST_UNSET}'}", ["credentials.unused: ${REACH_TEST_UNSET}"]),
        (SETTINGS, "databases: {main: '${REACH_TEST_UNSET}'}", ["databases.main: ${REACH_TEST_UNSET}"]),
        (SETTINGS, "databases: {main: 'sqlite:///gone.db'}", ["databases.main", "gone.db does not exist"]),
        (SETTINGS, "databases: {main: {url: 'sqlite:///a.db', seed: no.sql}}", ["databases.main.seed", "no.sql"]),
        (SETTINGS, "databases: {main: main.db}", ["not a database URL"]),
        (SETTINGS, "databases: {main: 'mssql+pymssql://u:p@db.test/a'}", ["driver pymssql is not installed"]),
        (SETTINGS, "databases: [main", ["invalid YAML"]),
    ],
)
def test_a_fault_is_reported_once_with_its_file_and_field(refusal, file, content, words):
    message = refusal({file: content})
    assert message.startswith(f"{file}: ")
    assert [word for word in words if word not in message] == []


def test_every_fault_is_listed(refusal):
    message = refusal({SETTINGS: "+aproval: never", TOOL: "+efect: read\nexampels: []", AGENT: "+timeout_ms: -1"})
    assert message.startswith("4 faults in ")


@pytest.mark.parametrize(
    "content",
    [
        "credentials:\n  a: hunter2\n  a: hunter2",
        "credentials: {a: {token: [hunter2]}}",
        "credentials:\n  a: hunter2: x",
        "databases: {main: 'postgres://u:hunter2@db.test/a'}",
        "databases: {main: 'postgresql://u:hunter2/a'}",
    ],
)
def test_a_fault_never_quotes_a_secret(refusal, content):
    assert "hunter2" not in refusal({SETTINGS: content})


def test_an_action_must_be_allowed(refusal, load):
    assert "needs the action 'lookup'" in refusal({TOOL: "+action: lookup", AGENT: "+allowed_actions: [lend]"})
    assert load({TOOL: "+action: lookup", AGENT: "+allowed_actions: [lookup]"}).notices == []


async def test_variables_fill_values_and_never_structure(load, monkeypatch):
    monkeypatch.setenv("REACH_TEST_NAME", "a: [b")
    project = load(
        {
            SETTINGS: "+limits:\n  sql_rows: ${REACH_TEST_UNSET:-7}",
            AGENT: "+name: ${REACH_TEST_NAME} $${KEPT} # ${REACH_TEST_UNSET}",
        }
    )
    assert (project.settings.limits.sql_rows, (await project.agents())[0].name) == (7, "a: [b ${KEPT}")


def test_a_model_folder_resolves_against_the_root(load):
    project = load({SETTINGS: "+router_model: models/mine", "models/mine/config.json": "{}"})
    assert project.settings.router_model == str(project.root / "models/mine")
    assert load({SETTINGS: "+router_model: maker/model"}).settings.router_model == "maker/model"


LACKING = [
    {"agents/crm.yaml": "name: ${REACH_TEST_UNSET}"},
    {"config/tools/crm.yaml": API.replace("crm.test", "${REACH_TEST_UNSET}")},
    {
        "config/tools/crm.yaml": API + "auth: {type: bearer, credential: crm}",
        SETTINGS: "+credentials: {crm: '${REACH_TEST_UNSET}'}",
    },
    {
        "config/tools/crm.yaml": "tool_id: crm\ntool_type: sql\ndatabase: crm\nsql: SELECT 1",
        SETTINGS: "databases:\n  main: {url: 'sqlite:///a.db', seed: seed.sql}\n  crm: ${REACH_TEST_UNSET}",
    },
    {"agents/crm.yaml": "handler: crm:run", "crm.py": "import REACH_TEST_UNSET"},
]


@pytest.mark.parametrize("changes", LACKING)
async def test_only_an_optional_agent_is_skipped_for_what_it_lacks(load, refusal, changes):
    agent = f"agent_id: crm\ntools: [crm]\n{changes.get('agents/crm.yaml', '')}\n"
    files = {"config/tools/crm.yaml": API, AGENT: "+fallback_agent_id: crm"} | changes
    project = load(files | {"agents/crm.yaml": agent + "optional: true"})
    assert [(node.agent_id, node.fallback_agent_id) for node in await project.agents()] == [("books", None)]
    assert "agent 'crm' is skipped" in project.notices[0]
    assert "REACH_TEST_UNSET" in project.notices[0]
    assert "REACH_TEST_UNSET" in refusal(files | {"agents/crm.yaml": agent})


def test_an_optional_agent_does_not_excuse_what_another_needs(refusal):
    optional = "agent_id: extra\ntools: [find_book]\noptional: true"
    assert "is not set" in refusal({TOOL: "+domain: ${REACH_TEST_UNSET}", "agents/extra.yaml": optional})


def test_a_project_loads_without_its_model_or_a_prompt_file_and_says_so(load):
    project = load(
        {
            SETTINGS: "+llm: {model: any, api_key: '${REACH_TEST_UNSET}'}",
            AGENT: "+prompt_template: books.txt",
        }
    )
    assert project.settings.llm is None
    assert "there is no model, because of" in project.notices[0]
    assert project.notices[1].startswith(f"{AGENT}: prompt_template: there is no books.txt in templates/")


async def test_a_seed_that_fails_leaves_no_database(load):
    project = load({"seed.sql": "+INSERT INTO nowhere VALUES (1);"})
    with pytest.raises(ConfigError, match=r"databases\.main\.seed: .*no such table: nowhere"):
        await project.agents()
    assert [path.name for path in (project.root / "data").iterdir() if path.suffix != ".lock"] == []


async def test_processes_that_start_together_share_one_seeding(write):
    slow = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 300000) SELECT count(*) FROM n;"
    root = write({"seed.sql": f"+{slow} UPDATE books SET title = hex(randomblob(8));"})
    program = """if True:
        import asyncio, sys
        from agent_reach import ReachCenter
        async def main():
            async with ReachCenter.from_project(sys.argv[1]) as center:
                step = {"step_id": 1, "skill": "find_book", "params": {"id": 1}}
                print((await center.run({"steps": [step]})).outputs[1])
        asyncio.run(main())
    """
    command = [sys.executable, "-c", program, root]
    first, second = await asyncio.gather(*(asyncio.to_thread(subprocess.check_output, command) for _ in range(2)))
    assert first == second


WORDS = st.sampled_from(
    [
        *("type", "properties", "items", "required", "default", "enum", "labels", "values_from", "rows", "anyOf"),
        *("id", "string", "array", "object", "name", "description", "input_schema", "main", "file", "url", ""),
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
FIELDS = [
    *((TOOL, key) for key in ("input_schema", "output_schema", "answer", "examples", "auth", "timeout_ms")),
    *((AGENT, key) for key in ("skills", "handler", "allowed_actions", "optional", "fallback_agent_id")),
    *((SETTINGS, key) for key in ("credentials", "routing", "timezone", "router_model")),
]


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(FIELDS), JSON)
def test_any_value_loads_or_is_a_config_error_that_names_the_file(write, field, value):
    file, key = field
    try:
        outcome = load_project(write({file: f"+{key}: {json.dumps(value)}"}))
    except ConfigError as error:
        outcome = str(error)
    assert not isinstance(outcome, str) or file in outcome


@pytest.mark.parametrize(
    ("changes", "notice"),
    [
        (
            {TOOL: "+examples: [{text: find book 1, args: {idd: 1}}]"},
            "examples.0.args: there is no argument 'idd', so it teaches nothing: did you mean 'id'?",
        ),
        ({AGENT: "+max_steps: 3"}, "max_steps: has no effect without `prompt_template`"),
        ({"agents/g.yaml": "agent_id: g\nbuiltin: graph_kg\ngraph: crm"}, "graph: has no effect without `url`"),
        (
            {"agents/g.yaml": "agent_id: g\nbuiltin: graph_kg\nurl: bolt://127.0.0.1\nmemory_mb: 512"},
            "memory_mb: has no effect with `url`",
        ),
    ],
)
def test_a_key_that_does_nothing_still_loads_and_is_noticed(load, changes, notice):
    [found] = load(changes).notices
    assert found.endswith(notice)


@pytest.mark.parametrize(("line", "history"), [("", "all"), ("history: own", "own")])
async def test_another_frameworks_agent_sees_the_whole_conversation_unless_its_file_says_not(load, line, history):
    code = "class Echo:\n    async def ainvoke(self, *given, **named): ...\n\necho = Echo()"
    project = load({"flow.py": code, AGENT: f"agent_id: echo\ndescription: echoes\nrunnable: flow:echo\n{line}"})
    assert (await project.agents())[0].history == history
