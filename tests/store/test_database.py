import asyncio
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from agent_reach import ReachCenter, StoreError
from agent_reach.store.database import open_database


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


async def test_a_later_store_of_a_process_is_just_what_the_migrations_make(tmp_path, monkeypatch):
    async def dump(name):
        await (await open_database(tmp_path / name)).close()
        with closing(sqlite3.connect(tmp_path / name / "reach.db")) as connection:
            return sorted(connection.iterdump())

    monkeypatch.setattr("agent_reach.store.sqlite._empty_store", [])
    migrated = await dump("first")
    monkeypatch.delattr("alembic.command.upgrade")
    assert await dump("second") == migrated


async def test_a_store_from_a_newer_version_is_left_alone(tmp_path):
    await (await open_database(tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / "reach.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer"):
        await ReachCenter(data_dir=tmp_path).start()


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "reach.db").write_text("not a database" * 100)
    with pytest.raises(StoreError, match=r"reach\.db"):
        await ReachCenter(data_dir=tmp_path).start()


@pytest.mark.parametrize("faulty", [None, 0, 3])
async def test_writes_that_queue_up_are_stored_once_each_but_for_one_that_fails_or_is_dropped(tmp_path, faulty):
    def writing(number):
        def work(connection):
            connection.exec_driver_sql("INSERT INTO calibration VALUES (?, '')", (str(number),))
            if number == faulty:
                raise LookupError
            return number

        return asyncio.ensure_future(database.write(work))

    database, queued = await open_database(tmp_path), threading.Event()
    busy = asyncio.ensure_future(database.read(lambda _: queued.wait()))
    *writes, dropped = [writing(number) for number in range(120)]
    await asyncio.sleep(0)
    dropped.cancel()
    await asyncio.wait([dropped])
    queued.set()
    await asyncio.wait([busy, *writes])
    expected = [number for number in range(119) if number != faulty]
    assert [write.result() for write in writes if not isinstance(write.exception(), LookupError)] == expected
    with closing(sqlite3.connect(tmp_path / "reach.db")) as connection:
        assert [
            int(digest) for (digest,) in connection.execute("SELECT digest FROM calibration ORDER BY rowid")
        ] == expected
    await database.close()
