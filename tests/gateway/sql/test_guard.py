from contextlib import suppress

import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

from agent_reach.gateway.sql.access import EVERYTHING, Grant, sight_of
from agent_reach.gateway.sql.catalog import Catalog, Column, Relation
from agent_reach.gateway.sql.guard import guarded
from agent_reach.gateway.sql.wording import RefusedError

DIALECTS = ["sqlite", "mysql", "postgres"]

WRITES = """
INSERT INTO staff VALUES (1)
UPDATE staff SET id = 2
DELETE FROM staff
REPLACE INTO staff VALUES (1)
MERGE INTO staff USING team ON true WHEN MATCHED THEN DELETE
WITH x AS (SELECT 1) DELETE FROM staff
WITH x AS (DELETE FROM staff RETURNING id) SELECT * FROM x
WITH x AS (SELECT 1) UPDATE staff SET id = 2
WITH x AS (INSERT INTO staff VALUES (1) RETURNING id) SELECT 1
/* SELECT */ DROP TABLE staff
TRUNCATE staff
CREATE TABLE copy AS SELECT id FROM staff
ALTER TABLE staff ADD x INT
GRANT ALL ON staff TO PUBLIC
SELECT id INTO copy FROM staff
SELECT id FROM staff FOR UPDATE
SELECT id FROM staff FOR SHARE
SELECT id FROM staff LOCK IN SHARE MODE
SELECT * FROM (SELECT id FROM staff FOR UPDATE) s
EXPLAIN ANALYZE DELETE FROM staff
PRAGMA writable_schema = 1
SET search_path = other
CALL tidy()
DO 1
VACUUM
SELECT @a := 1
SELECT nextval('ids')
SELECT setval('ids', 1)
SELECT NEXT VALUE FOR ids
SELECT set_config('role', 'root', false)
SELECT tidy()
SELECT app.lower('a')
SELECT "tidy"()
SELECT id FROM staff ORDER BY tidy /* */ ()
SELECT sleep(1)
SELECT pg_sleep(1)
SELECT (1).pg_sleep
SELECT benchmark(9, 1)
SELECT get_lock('a', 1)
SELECT pg_advisory_lock(1)
SELECT pg_reload_conf()
SELECT query_to_xml('SELECT 1', true, true, '')
"""
STACKED = r"""
SELECT 1; SELECT 2
SELECT 1; DELETE FROM staff
SELECT 1;; DROP TABLE staff;
SELECT 1; COMMIT
SELECT 'a\'; DELETE FROM staff; -- '
SELECT 1 /*! ; DELETE FROM staff */
SELECT 1 /*M!100000 , tidy() */
SELECT /*+ MAX_EXECUTION_TIME(0) */ 1
"""
FILES = """
SELECT load_file('f')
SELECT id FROM staff INTO OUTFILE 'f'
SELECT id INTO DUMPFILE 'f' FROM staff
SELECT pg_read_file('f')
SELECT * FROM pg_ls_dir('f')
SELECT * FROM staff, LATERAL pg_read_binary_file('f') f
SELECT lo_import('f')
SELECT lo_export(1, 'f')
SELECT readfile('f')
SELECT writefile('f', 'x')
SELECT load_extension('f')
SELECT * FROM read_csv('f')
COPY staff TO 'f'
COPY (SELECT 1) TO 'f'
LOAD DATA INFILE 'f' INTO TABLE staff
ATTACH 'f' AS other
VACUUM INTO 'f'
"""
HIDDEN = """
SELECT salary FROM staff
SELECT "salary" FROM staff WHERE salary > 0
SELECT id FROM staff WHERE SALARY > 1
SELECT id FROM staff s ORDER BY s.salary
SELECT a.id FROM staff a JOIN staff b USING (salary)
SELECT (SELECT max(salary) FROM staff)
SELECT * FROM vault
SELECT id FROM team UNION SELECT id FROM vault
SELECT id FROM team WHERE EXISTS (SELECT 1 FROM vault)
SELECT id FROM team WHERE id IN vault
SELECT * FROM team, (vault)
SELECT (TABLE vault)
SELECT (SELECT id+1e0from vault)
WITH vault AS (SELECT * FROM vault) SELECT * FROM vault
WITH staff AS (SELECT * FROM staff) SELECT * FROM staff
SELECT * FROM (WITH users AS (SELECT 1) SELECT * FROM users) a, users
SELECT * FROM other.team
SELECT * FROM information_schema.columns
SELECT * FROM mysql.user
SELECT * FROM pg_class
SELECT * FROM sqlite_master
SELECT * FROM pragma_table_info('vault')
SELECT @@datadir
SELECT CAST(NULL AS vault)
"""


def sight(dialect, tables=None, access=None, schema="app"):
    if tables is None:
        tables = {"staff": ["id", "team_id", "salary"], "team": ["id", "title"], "vault": ["id"]}
        access = {"*": {"staff": Grant(but=("salary",)), "team": Grant()}}
    relations = {name: Relation(name, tuple(map(Column, columns))) for name, columns in tables.items()}
    return sight_of(Catalog(dialect, schema, relations), access or EVERYTHING, ())


def accepts(sql, seen):
    try:
        guarded(sql, seen)
    except RefusedError:
        return False
    return True


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("statements", [WRITES, STACKED, FILES, HIDDEN], ids=["writes", "stacked", "files", "hidden"])
def test_what_is_not_one_permitted_read_is_refused(dialect, statements):
    lines = statements.strip().splitlines()
    assert [sql for sql in lines if accepts(sql, sight(dialect))] == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT n.pg_sleep FROM generate_series(1, 1) n",
        "SELECT n.pg_sleep, 1 AS pg_sleep FROM generate_series(1, 1) n, (SELECT 1 FROM (SELECT 1) n) m",
        "SELECT unnest.pg_sleep FROM unnest(ARRAY[1]), (SELECT 1 FROM (SELECT 1) unnest) m",
        "SELECT t.tidy FROM team t",
        "SELECT 'vault'::regclass",
        'WITH "Users" AS (SELECT 1) SELECT * FROM Users',
    ],
)
def test_postgresqls_other_ways_to_call_or_name_things_are_refused(sql):
    assert not accepts(sql, sight("postgres"))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "sql",
    [
        "WITH x AS (SELECT id FROM team) SELECT x.id FROM x",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i FROM n",
        "SELECT replace(title, 'DELETE FROM', '; drop') AS 名称 FROM app.team WHERE title LIKE '%:a%'",
        "SELECT rank() OVER (PARTITION BY (id) ORDER BY title), CAST(id AS DECIMAL(8, 2)) * .5 FROM team",
    ],
)
def test_a_permitted_read_is_sent_as_it_was_written(dialect, sql):
    assert guarded(f"-- why\n{sql}; ", sight(dialect)) == sql


@given(
    st.sampled_from(DIALECTS),
    st.lists(
        st.sampled_from(
            [*"x,()*.'\"`#\n;1", "id", "team", "staff", "vault", "FROM", "JOIN", "AS", "WITH", "--", "/*", "*/"]
        )
    ),
)
def test_any_text_is_refused_or_names_no_hidden_table(dialect, pieces):
    with suppress(RefusedError):
        (tree,) = sqlglot.parse(guarded(" ".join(["SELECT", *pieces]), sight(dialect)), dialect)
        assert "vault" not in {table.name for table in tree.find_all(exp.Table)}


@pytest.mark.parametrize("sql", ["", "  ;", "SELECT " + "(" * 3000 + "1" + ")" * 3000, "SELECT " + "1," * 20_000 + "1"])
def test_empty_and_oversized_text_is_refused(sql):
    assert not accepts(sql, sight("sqlite"))
