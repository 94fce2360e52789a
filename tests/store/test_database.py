import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent_reach import ReachCenter, StoreError
from agent_reach.store.database import Database
from agent_reach.store.tables import metadata


async def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    database = await Database.open(tmp_path)
    assert (
        await database.read(lambda connection: compare_metadata(MigrationContext.configure(connection), metadata)) == []
    )
    await database.close()


def test_processes_that_start_together_share_one_store(tmp_path):
    script = """
import asyncio, sys
from agent_reach import ReachCenter
async def main():
    async with ReachCenter(data_dir=sys.argv[1]) as center:
        await center.route("")
asyncio.run(main())
"""
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path / "new %s dir"]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    with closing(sqlite3.connect(tmp_path / "new %s dir/reach.db")) as connection:
        assert connection.execute("SELECT count(*) FROM runs").fetchone() == (3,)


async def test_a_store_from_a_newer_version_is_left_alone(tmp_path):
    await (await Database.open(tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / "reach.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer"):
        await ReachCenter(data_dir=tmp_path).start()


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "reach.db").write_text("not a database" * 100)
    with pytest.raises(StoreError, match=r"reach\.db"):
        await ReachCenter(data_dir=tmp_path).start()
