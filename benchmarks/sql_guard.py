"""How many real reading queries the SQL guard accepts."""

from benchmarks.figure import share
from benchmarks.sets import rows
from tests.gateway.sql.test_guard import accepts, database_for


def measure():
    accepted = [accepts(read["sql"], database_for(read["sql"], read["dialect"])) for read in rows("sql/reads")]
    yield share("reading queries accepted, %", accepted, least=99)
