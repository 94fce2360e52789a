"""PostgreSQL and MariaDB. Each `url` is the superuser's."""

import signal
from pathlib import Path
from uuid import uuid4

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import OperationalError

from drills.servers.process import Server, program


class _Sql(Server):
    refuses_root = True

    def answers(self):
        try:
            create_engine(self.url, poolclass=NullPool).connect().close()
        except OperationalError:
            return False
        return True


class Postgres(_Sql):
    """It is stopped as by a crash, with no checkpoint."""

    stop_signal = signal.SIGQUIT

    def __init__(self, *options, synced=True):
        super().__init__()
        self._options_given = [*options, *([] if synced else ["-F"])]
        self.url = f"postgresql+psycopg://root@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = program("initdb", *folders).resolve().parent
        self.run([self.programs / "initdb", "-D", "data", "-U", "root", "-E", "UTF8", "--no-locale", "--no-sync"])
        rules = "host all root 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n"
        (self.home / "data/pg_hba.conf").write_text(rules)

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.programs / "postgres", "-D", "data", *where, "-N", "200", *self._options_given]

    def new_database(self):
        """Its URL, as `store_url` takes it."""
        name = f"reach_{uuid4().hex[:12]}"
        with create_engine(self.url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql(f"CREATE DATABASE {name}")
        return f"postgresql://root@127.0.0.1:{self.port}/{name}"


class MariaDb(_Sql):
    stop_signal = signal.SIGKILL

    def prepare(self):
        self.url = f"mysql+pymysql://root@127.0.0.1:{self.port}?ssl_disabled=true"  # or each connection loads every CA
        self._program = program("mariadbd")
        self._shared = ["--no-defaults", f"--datadir={self.home}/data", "--skip-name-resolve"]
        self._shared.append("--innodb-log-file-size=8M")
        setup = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        self.run([program("mariadb-install-db"), *self._shared, *setup])

    def command(self):
        where = [f"--socket={self.home}/socket", "--bind-address=127.0.0.1", f"--port={self.port}"]
        how = ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        return [self._program, *self._shared, *where, *how]
