"""The agent on the example's graph, and the commands that load it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agent_reach import ReachCenter, User
from agent_reach.cli.setup import EXAMPLE
from agent_reach.errors import ConfigError, ModelError
from agent_reach.testing import ScriptedModel

SUPPLIERS = "MATCH (s:Supplier)-[:SUPPLIES]->(:Company {name: '橙石科技'}) RETURN s.name AS supplier"
SUPPLY = "澄屿电池 -[SUPPLIES]-> 橙石科技"


@pytest.fixture
def project(tmp_path):
    for name in ("agents/graph_kg.yaml", "data/graph_nodes.csv", "data/graph_edges.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(EXAMPLE / name, tmp_path / name)
    return tmp_path


def add_field(project, line):
    with (project / "agents/graph_kg.yaml").open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


async def ask(center, question, **more):
    return await center.run({"goal": question, "steps": [{"step_id": 1, "skill": "graph_kg"}]}, **more)


async def answered(project, question, *turns):
    with ScriptedModel(graph_kg=turns) as model:
        async with ReachCenter.from_project(project, llm=model) as center:
            return await ask(center, question), model


async def test_one_model_call_gives_the_rows_and_their_paths_so_the_model_cannot_disown_them(project):
    cypher = "MATCH (:Company {name: '北辰智造'})-[r:DEVELOPS|PARTNERS_WITH]-(x) RETURN x.name AS name ORDER BY name"
    model = ScriptedModel("I don't know.", graph_kg=[f"```cypher\n{cypher};\n```"])
    async with ReachCenter.from_project(project, llm=model) as center:
        result = await ask(center, "北辰有哪些技术和合作伙伴")
    assert (result.model_calls, result.outputs[1]["rows"]) == (1, [{"name": "端侧语音识别"}, {"name": "青岚数码"}])
    assert "- 青岚数码 -[PARTNERS_WITH]-> 北辰智造（graph_edges.csv）" in result.final_answer
    system, user = (message.content for message in model.prompts[0].messages)
    assert "(:Supplier)-[:SUPPLIES]->(:Company)" in system
    assert "Question: 白鹭优品的供应商是谁" in system
    assert user.startswith("Entities: (:Company {name: '北辰智造'})")


async def test_a_reversed_relationship_is_turned_with_no_repair(project):
    result, _ = await answered(project, "Who supplies Chengshi?", SUPPLIERS.replace("-[:SUPPLIES]->", "<-[:SUPPLIES]-"))
    output = result.outputs[1]
    assert (output["rows"], output["turned"], output["cypher"]) == ([{"supplier": "澄屿电池"}], ["SUPPLIES"], SUPPLIERS)


async def test_an_undirected_relationship_is_found_from_either_end(project):
    cypher = "MATCH (:Company {name: '砚溪设计'})-[:PARTNERS_WITH]->(c) RETURN c.name AS partner"
    result, _ = await answered(project, "砚溪设计和谁合作", cypher)
    assert result.outputs[1]["rows"] == [{"partner": "橙石科技"}]


async def test_a_refused_query_is_repaired_from_its_error_and_touches_no_file(project):
    copy = f"COPY (MATCH (n) RETURN n.name) TO '{project}/out.csv'"
    result, model = await answered(project, "Who supplies Chengshi?", copy, SUPPLIERS.replace("IES", "Y"), SUPPLIERS)
    assert SUPPLY in result.final_answer
    assert "COPY is not allowed" in model.prompts[1].messages[1].content
    assert "did you mean 'SUPPLIES'" in model.prompts[2].messages[1].content
    assert not (project / "out.csv").exists()


@pytest.mark.parametrize(
    ("turns", "why"),
    [
        ([ModelError("it is down")], "it is down"),
        (["I don't know.", "I don't know."], "no usable query"),
        ([f"MATCH (n:Firm{at}) RETURN n" for at in range(3)], "no label 'Firm2'"),
        ([SUPPLIERS.replace("橙石科技", "nobody")], "The query found nothing"),
    ],
)
async def test_a_model_that_is_down_or_useless_leaves_the_relations_of_the_entities_named(project, turns, why):
    result, _ = await answered(project, "Who supplies Chengshi?", *turns)
    assert why in result.final_answer
    assert SUPPLY in result.final_answer


async def test_with_no_model_names_are_found_in_any_spelling_but_not_within_words(project):
    async with ReachCenter.from_project(project) as center:
        for question in ("澄嶼電池和橙石是什么关系", "How is ＣＨＥＮＧＹＵ tied to chengshi  technology?"):
            result = await ask(center, question)
            assert result.final_answer.splitlines()[1].startswith(f"- {SUPPLY}")
        unknown = await ask(center, "Who supplies Bailum?")
    assert unknown.outcomes[0].status == "not_found"
    assert "knows none of the entities" in unknown.final_answer


async def test_the_agents_roles_guard_its_tools_too(project):
    add_field(project, "roles: [analyst]")
    plan = {"goal": "x", "steps": [{"step_id": 1, "skill": "graph_kg_cypher", "params": {"cypher": SUPPLIERS}}]}
    async with ReachCenter.from_project(project) as center:
        allowed = await center.run(plan, user=User(id="a", roles=["analyst"]))
        refused = await center.run(plan, user=User(id="b"))
    assert (allowed.outputs[1]["rows"], refused.outputs) == ([{"supplier": "澄屿电池"}], {})


async def test_a_bad_seed_is_named_and_read_again_once_corrected(project):
    edges = project / "data/graph_edges.csv"
    good = edges.read_bytes()
    edges.write_bytes(good + b"a,,b\n")
    async with ReachCenter.from_project(project) as center:
        assert "graph_edges.csv: row 24" in (await ask(center, "Chengshi")).final_answer
        edges.write_bytes(good)
        assert SUPPLY in (await ask(center, "Chengshi")).final_answer


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("seed: gone.csv", "seed: the file gone.csv does not exist"),
        ("url: http://127.0.0.1", "url: write it as neo4j://"),
        ("queries: [{question: q, cypher: 'MATCH (n) DELETE n'}]", "DELETE is not allowed"),
    ],
)
def test_a_fault_in_the_agents_file_is_named(project, fields, cause):
    (project / "agents/graph_kg.yaml").write_text(f"agent_id: g\nbuiltin: graph_kg\n{fields}\n")
    with pytest.raises(ConfigError, match=cause):
        ReachCenter.from_project(project)


async def test_a_running_center_sees_what_the_command_loads_beside_a_bad_file(project):
    (project / "new.csv").write_text("from,relation,to\nOrrin Labs,ADVISES,Chengshi\n")
    (project / "notes.txt").write_text("Orrin Labs advises Bailu.")
    reach = [str(Path(sys.executable).parent / "reach"), "graph"]
    async with ReachCenter.from_project(project) as center:
        assert "Orrin" not in (await ask(center, "Chengshi")).final_answer
        command = [*reach, "load", "new.csv", "gone.csv", "notes.txt", "--json"]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=600)
        assert "Orrin Labs -[ADVISES]-> 橙石科技 (new.csv)" in (await ask(center, "orrin labs")).final_answer
    new, gone, notes = json.loads(done.stdout)["files"]
    assert (done.returncode, new["relations"]) == (1, 1)
    assert "cannot be read" in gone["error"]
    assert "configure `llm`" in notes["error"]
    shown = subprocess.run([*reach, "schema", "--project", project], capture_output=True, text=True, timeout=600)
    assert "(:Entity)-[:ADVISES]->(:Company)" in shown.stdout
