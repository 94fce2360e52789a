import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_reach.knowledge.graph.guard import reading_only
from agent_reach.knowledge.graph.tokens import CypherError, identifier, literal, written

TEXT = st.lists(st.sampled_from([*"'\"`;/*\n 远(", "//", "/*", "*/", "DELETE n", "\\"])).map("".join)


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n {name: 'x\\'; DELETE n'}) RETURN n;",
        'MATCH (n) WHERE n.url = "a://b/*" RETURN n.set, n.`load`',
        "MATCH (n:Import)-[:CALL|:USE]->(m {copy: 1}) RETURN count(DISTINCT m) // DELETE n",
        "/* CREATE (x) */ OPTIONAL MATCH (n:`DROP TABLE x`) WHERE NOT (n)-->() RETURN toLower(n.name)",
        "MATCH p = (公司)-[*1..3]-(b) WHERE EXISTS { MATCH (b)-->() } RETURN p UNION ALL RETURN 1.5e3 AS p",
    ],
)
def test_a_read_passes_whatever_its_strings_names_and_comments_say(query):
    tokens = reading_only(query)
    assert written(reading_only(written(tokens))) == written(tokens)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("CREATE (n:A) RETURN n", "CREATE"),
        ("MATCH (n) sEt n.a = 1 RETURN n", "SET"),
        ("MATCH (n)/**/DETACH DELETE n", "DETACH"),
        ("MATCH (n) // a note\rDELETE n RETURN 1", "DELETE"),
        ("MATCH (n {a: '\\\\'}) REMOVE n.a RETURN ''", "REMOVE"),
        ("WITH 1. MERGE (n:A) RETURN n", "MERGE"),
        ("WITH 1 AS a LOAD FROM 'rows.csv' RETURN *", "LOAD"),
        ("COPY (MATCH (n) RETURN n) TO 'out.csv'", "COPY"),
        ("INSTALL json", "INSTALL"),
        ("ATTACH 'other' AS o (dbtype lbug)", "ATTACH"),
        ("EXPORT DATABASE 'out'", "EXPORT"),
        ("MATCH (n) CALL show_tables() RETURN *", "CALL"),
        ("CHECKPOINT", "no Cypher query"),
        ("RETURN 1; RETURN 2", "several statements"),
        ("RETURN read_csv('rows.csv')", "function read_csv"),
        ("RETURN `copy_csv` /* */ ('out.csv')", "function copy_csv"),
        ("RETURN apoc.coll.sum([1])", "function sum"),
        ("RETURN range(1, 1000000000)", "function range"),
        ("RETURN 'a\\u0027'", "escape"),
        ("RETURN 'open", "close every quote"),
        ("RETURN 1 /* open", "cannot read"),
        ("MATCH (n) WHERE n.a = 0x1SET n.a = 2 RETURN n", "cannot read"),
        ("RETURN " + "(" * 50 + "1" + ")" * 50, "nested"),
        ("RETURN " + "1+" * 3000 + "1", "longer"),
        ("", "no Cypher query"),
    ],
)
def test_anything_else_is_refused_with_its_cause(query, cause):
    with pytest.raises(CypherError, match=cause):
        reading_only(query)


@given(TEXT)
def test_quoted_text_is_one_token_and_hides_no_clause_after_it(text):
    name = text.replace("\\", "")
    query = f"MATCH (n:{identifier(name)}) WHERE n.a = {literal(text)} RETURN n"
    tokens = reading_only(query)
    assert (tokens[4].name, tokens[-3].value) == (name, text)
    with pytest.raises(CypherError, match="DELETE is not allowed"):
        reading_only(query.removesuffix("RETURN n") + "DELETE n RETURN 1")
