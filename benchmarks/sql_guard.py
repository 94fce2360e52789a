"""How many real reading queries the SQL guard accepts."""

import sqlglot
from sqlglot import exp

from benchmarks.figure import share
from benchmarks.sets import rows
from tests.gateway.sql.test_guard import accepts, sight


def measure():
    accepted = [accepts(read["sql"], database_for(read["sql"], read["dialect"])) for read in rows("sql/reads")]
    yield share("reading queries accepted, %", accepted, least=99)


def database_for(sql, dialect):
    """The set has no schemas, so each query gets one with the tables and columns that it names."""
    try:
        tree = sqlglot.parse_one(sql, dialect)
    except sqlglot.ParseError:
        return sight(dialect)
    columns = {column.name for column in tree.find_all(exp.Column)} | {"id"}
    stored = [
        table for table in tree.find_all(exp.Table) if table.name not in {c.alias for c in tree.find_all(exp.CTE)}
    ]
    names = [table.name.lower() if dialect == "postgres" and table.name else table.name for table in stored]
    return sight(dialect, dict.fromkeys(names, columns), schema=next((one.db for one in stored if one.db), "app"))
