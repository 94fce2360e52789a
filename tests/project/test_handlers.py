import sys
import threading

import pytest

from agent_reach import ReachCenter

AGENT = "agents/books.yaml"
OWN = "+handler: desk:run\nskills: [{name: greet, description: Say hello}]"


async def greet(project):
    [node] = await project.agents()
    async with ReachCenter() as center:
        await center.register(node)
        return (await center.run({"steps": [{"step_id": 1, "skill": "greet"}]})).outputs[1]


async def test_two_projects_keep_their_own_modules_even_those_imported_late(load):
    desk = """
        import parts.early
        async def run(context, payload):
            from late import NAME
            return {"names": [parts.early.NAME, NAME]}
    """
    projects = [
        load({AGENT: OWN, "desk.py": desk, "parts/early.py": f"NAME = {name!r}", "late.py": f"NAME = {name!r}"}, name)
        for name in "ab"
    ]
    assert [await greet(project) for project in projects] == [{"names": ["a", "a"]}, {"names": ["b", "b"]}]
    assert not {"desk", "late", "parts"} & sys.modules.keys()


async def test_loading_again_sees_an_edit(load):
    for number in (1, 2):
        assert await greet(load({AGENT: OWN, "desk.py": f"def run(c, p): return {{'n': {number}}}"})) == {"n": number}


async def test_a_bare_folder_hides_no_installed_package(load):
    desk = "import json\ndef run(c, p): return json.loads('{\"n\": 1}')"
    assert await greet(load({AGENT: OWN, "desk.py": desk, "json/notes.txt": ""})) == {"n": 1}


async def test_a_plain_handler_beside_tools_runs_off_the_loop(load):
    project = load({AGENT: OWN, "desk.py": "import threading\ndef run(c, p): return {'id': threading.get_ident()}"})
    [node] = await project.agents()
    assert [skill.name for skill in node.skills] == ["find_book", "greet"]
    assert (await greet(project))["id"] != threading.get_ident()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (None, "there is no module 'desk'; create desk.py"),
        ("def runs(context, payload): ...", "desk has no 'run': did you mean 'runs'"),
        ("def run(payload): ...", "a function of two arguments"),
        ("run = 1", "run is not a function"),
        ("x = 1\n1 / 0", "at desk.py line 2 with ZeroDivisionError"),
        ("def run(:", "SyntaxError"),
        ("raise SystemExit(1)", "SystemExit"),
        ("import no_such_package", "needs the package 'no_such_package'"),
    ],
)
def test_a_handler_that_cannot_be_used_is_explained(refusal, source, words):
    message = refusal({AGENT: OWN, "desk.py": source})
    assert message.startswith(f"{AGENT}: handler: ")
    assert words in message


def test_being_optional_does_not_hide_a_broken_handler(refusal):
    assert "ZeroDivisionError" in refusal({AGENT: OWN + "\noptional: true", "desk.py": "1 / 0"})


async def test_each_fallback_tool_gets_only_the_arguments_that_it_takes(write):
    code = "def down(id: int): raise OSError\ndef also_down(): raise OSError\ndef spare(id: int): return {'id': id}"
    files = {"shelf.py": code, "config/settings.yaml": "+fallback_agent_id: spare"}
    for name in ("down", "also_down", "spare"):
        tool = f"tool_id: {name}\ntool_type: python\nfunction: shelf:{name}\neffect: read\n"
        files[f"config/tools/{name}.yaml"] = tool + "retry_policy: {max_retries: 0}"
        files[f"agents/{name}.yaml"] = f"agent_id: {name}\ntools: [{name}]\n"
    files["agents/down.yaml"] += "fallback_agent_id: also_down"
    async with ReachCenter.from_project(write(files)) as center:
        result = await center.run({"steps": [{"step_id": 1, "skill": "down", "params": {"id": 7}}]})
        causes = [event.data["why"] for event in await center.events(result.run_id) if event.kind == "fallback"]
    assert result.outputs == {1: {"id": 7}}
    assert ["OSError" in cause for cause in causes] == [True, True]
