"""Loading and querying, on Ladybug and over Bolt."""

import csv
import io
import json
from contextlib import suppress

import pytest

from agent_reach import ReachCenter
from agent_reach.errors import KnowledgeError, ModelError
from agent_reach.knowledge.graph.tokens import CypherError
from agent_reach.testing import ScriptedModel

NODES = "id,name,label,aliases,staff\n1,Acme,Firm,顶点,120\n2,Borealis,Firm,,9\n3,Sonar,Tech,,\n4,Lidar,Tech,,\n"
EDGES = "from,relation,to,since\n1,MAKES,3,2019\nＡＣＭＥ,MAKES,Lidar,2021\nBorealis,MAKES,4,\n顶点,OWNS,Borealis,\n"


@pytest.fixture
def files(saved):
    return [saved("edges.csv", EDGES), saved("nodes.csv", NODES)]


async def relations(graph, *names):
    return [tuple(row.values()) for row in (await graph.relations(names, 50, 60)).rows]


def hops(found):
    return sorted((hop.start, hop.type, hop.end) for path in found.paths for hop in path)


async def test_edges_find_their_nodes_by_id_name_or_alias_and_a_second_load_adds_nothing(graph, files, saved):
    await graph.load(files)
    await graph.load([*files, saved("more.csv", "subject,predicate,object\nacme,OWNS,borealis\n")])
    outline = await graph.outline()
    assert (outline.nodes, outline.relations) == (4, 4)
    assert await relations(graph, "acme") == [
        ("Acme", "MAKES", "Lidar", "edges.csv"),
        ("Acme", "MAKES", "Sonar", "edges.csv"),
        ("Acme", "OWNS", "Borealis", "edges.csv; more.csv"),
    ]


async def test_a_query_is_fitted_to_the_graph_and_gives_the_paths_behind_its_rows(graph, files):
    await graph.load(files)
    turned = await graph.query("MATCH (t:tech)-[r:makes]->({name: '顶点'}) WHERE r.since > 2020 RETURN t", 9, 60)
    assert (turned.rows[0]["t"]["name"], turned.turned) == ("Lidar", ["MAKES"])
    assert hops(turned) == [("Acme", "MAKES", "Lidar")]

    most = "MATCH (f:Firm)-[:MAKES]->(t) WITH f, count(t) AS n RETURN f.name AS firm, n ORDER BY n DESC LIMIT 1"
    top = await graph.query(most, 9, 60)
    assert top.rows == [{"firm": "Acme", "n": 2}]
    assert hops(top) == [("Acme", "MAKES", "Lidar"), ("Acme", "MAKES", "Sonar")]

    either_way = await graph.query("MATCH (:Firm {name: 'Borealis'})-[:OWNS]-(f) RETURN f.staff AS staff", 9, 60)
    assert (either_way.rows, hops(either_way)) == ([{"staff": 120}], [("Acme", "OWNS", "Borealis")])

    within_a_label = await graph.query("MATCH (:Firm {name: 'Borealis'})-[:OWNS]->(f) RETURN f", 9, 60)
    assert (within_a_label.rows, within_a_label.turned) == ([], [])

    cut = await graph.query("MATCH (n) RETURN n.name", 3, 60)
    assert (len(cut.rows), cut.truncated) == (3, True)

    for query, cause in [
        ("MATCH (n:Firms) RETURN n", "did you mean 'Firm'"),
        ("MATCH (:Tech)-[:OWNS]->(:Firm) RETURN 1", r"the graph has \(:Firm\)-\[:OWNS\]->\(:Firm\)"),
        ("MATCH (n:Firm) RETURN nobody.name", "nobody"),
    ]:
        with pytest.raises(CypherError, match=cause):
            await graph.query(query, 9, 60)


async def test_the_connection_keeps_no_write_that_passed_the_guard(graph, files):
    await graph.load(files)
    with suppress(CypherError):  # refused, or else rolled back
        graph.store.read("MATCH (n:Firm) SET n.staff = 0 RETURN 1", {}, 9, 60)
    assert (await graph.query("MATCH (n:Firm) RETURN sum(n.staff) AS n", 9, 60)).rows == [{"n": 129}]


async def test_names_and_labels_from_a_file_stay_text(graph, saved):
    names = ["x'}) DETACH DELETE n //", '{"a": 1}', "[1,2]", "a\\", "007", "NULL", "$name", "👩‍🔬 é"]
    text = io.StringIO()
    rows = [["hub", "Order", "MATCH", name, "A`) DROP (b", name] for name in names]
    csv.writer(text).writerows([["from", "from_label", "relation", "to", "to_label", "a`b"], *rows])
    await graph.load([saved("odd.csv", text.getvalue())])
    found = await graph.query("MATCH (:`Order`)-[r]->(n:A_DROP_b) RETURN n.name AS name, r.a_b AS held", 50, 60)
    assert sorted((row["name"], row["held"]) for row in found.rows) == sorted(zip(names, names, strict=True))
    for name in names:
        assert await relations(graph, name) == [("hub", "MATCH", name, "odd.csv")]


async def test_a_query_stops_at_its_limits_of_time_and_memory(embedded, saved):
    await embedded.load([saved("many.csv", "name\n" + "".join(f"n{at}\n" for at in range(1500)))])
    with pytest.raises(CypherError, match="took more than"):
        await embedded.query("MATCH (a), (b), (c), (d) WHERE a.name + b.name = c.name + d.name + 'x' RETURN 1", 9, 0.05)
    with pytest.raises(CypherError, match="more than 64 MB"):
        await embedded.query("MATCH (a), (b), (c) RETURN collect(a.name + b.name + c.name)", 9, 120)
    never_planned = "RETURN " + "CASE WHEN true THEN " * 40 + "1" + " END" * 40
    with pytest.raises(CypherError, match="took more than"):
        await embedded.query(never_planned, 9, 0.05)
    assert (await embedded.query("MATCH (n) RETURN count(n) AS n", 9, 60)).rows == [{"n": 1500}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("主体;关系;客体\r\n远山公司;供应;临江工厂\r\n;;\r\n", "gb18030"),
        ("Suppliers\n\n Source \tType\tTarget\t\n远山公司\t供应\t临江工厂\t\n", "utf-16"),
        (":START_ID,:END_ID,:TYPE\n远山公司,临江工厂,供应", "utf-8-sig"),
    ],
)
async def test_triples_load_as_people_save_them(embedded, saved, text, encoding):
    await embedded.load([saved("t.csv", text, encoding)])
    assert await relations(embedded, "遠山公司") == [("远山公司", "供应", "临江工厂", "t.csv")]


async def test_a_column_is_numeric_despite_its_gaps_and_codes_stay_text(embedded, saved):
    await embedded.load([saved("n.csv", "name,size,code\na,９,007\nb,n/a,1.50\nc,1.25E+01,NA\n")])
    found = await embedded.query("MATCH (n) RETURN n.size AS size, n.code AS code ORDER BY n.name", 9, 60)
    assert [tuple(row.values()) for row in found.rows] == [(9, "007"), (None, "1.50"), (12.5, "NA")]


async def test_a_changed_file_replaces_its_facts_and_a_bad_one_loses_nothing(embedded, files, saved):
    await embedded.load(files)
    before = await relations(embedded, "Acme")
    for text, cause in [
        ("from,relation,to\nAcme,MAKES,Radar\nAcme,,Sonar\n", "row 3: `relation` is empty"),
        ("from,relation,to\nAcme,OWNS,Borealis, Inc\n", "row 2: a value has no heading"),
        ("from,relation,to\n", "no rows"),
        ("a,b\n1,2\n", "no heading"),
        ("id,name\n1,Li Na\n2,Li Na\n", "row 3: another Entity is named 'Li Na'"),
    ]:
        (report,) = await embedded.load([saved("edges.csv", text)])
        assert cause in report.error
    assert await relations(embedded, "Acme") == before
    twin = saved("twin.csv", "name,label\nAcme,Tech\n")
    await embedded.load([saved("edges.csv", "from,relation,to\n1,FIRM,Sonar\n")])
    assert await relations(embedded, "Acme") == [("Acme", "FIRM_REL", "Sonar", "edges.csv")]
    good, unclear = await embedded.load([twin, saved("more.csv", "from,relation,to\nAcme,OWNS,Lidar\n")])
    assert (good.error, "may be the Firm 'Acme' or the Tech 'Acme'" in unclear.error) == (None, True)


async def test_the_database_is_made_again_from_the_record_and_a_newer_record_is_left_alone(embedded, files, tmp_path):
    await embedded.load(files)
    next((tmp_path / "graph").glob("*.lbug")).unlink()
    assert len(await relations(embedded, "Acme")) == 3
    record = tmp_path / "graph/graph.json"
    record.write_text(newer := json.dumps({"format": 2}))
    with pytest.raises(KnowledgeError, match=r"has format 2.*upgrade"):
        await embedded.load(files)
    assert record.read_text() == newer


async def test_a_document_gives_only_relations_whose_ends_are_in_its_text(embedded, files, saved):
    def said(*pairs):
        fixed = {"from_label": "Business", "relation": "BUYS FROM", "to_label": "Firm"}
        return {"relations": [fixed | {"from": start, "to": end} for start, end in pairs]}

    reply = said(("ACME", "Corvid"), ("Acme", "Globex"), ("Acme", "Cor"))
    model = ScriptedModel(graph_extract=[reply, reply, ModelError("it is down")])
    news = saved("news.md", "Acme now buys its lenses from Corvid.")
    async with ReachCenter(llm=model) as center:
        reports = [(await embedded.load([news, *files], center.model))[0] for _ in range(3)]
    assert [(report.relations, report.dropped) for report in reports[:2]] == [(1, 2), (1, 2)]
    assert "it is down" in reports[2].error
    assert "(:Firm)-[:MAKES]->(:Tech)" in model.prompts[0].messages[0].content
    assert await relations(embedded, "Corvid") == [("Acme", "BUYS_FROM", "Corvid", "news.md")]
    assert (await embedded.outline()).nodes == 5


async def test_an_agent_reaches_a_server_and_names_a_wrong_password(bolt, served, files, tmp_path, monkeypatch):
    await served.load(files)
    (tmp_path / "agents").mkdir()
    for name in ("right", "wrong"):
        fields = bolt | {"agent_id": name, "builtin": "graph_kg", "password": "${" + name.upper() + "}"}
        (tmp_path / f"agents/{name}.yaml").write_text(json.dumps(fields))
    monkeypatch.setenv("RIGHT", bolt["password"])
    monkeypatch.setenv("WRONG", "not-the-password")
    async with ReachCenter.from_project(tmp_path) as center:
        right, wrong = [
            await center.run({"goal": "Who makes sonar?", "steps": [{"step_id": 1, "skill": name}]})
            for name in ("right", "wrong")
        ]
    assert "Acme -[MAKES]-> Sonar (edges.csv)" in right.final_answer
    assert "check `user` and `password`" in wrong.final_answer
