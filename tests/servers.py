"""Database servers for the session, each on a free loopback port with a fresh folder."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, make_url
from sqlalchemy.exc import OperationalError

_START_S = 120


@pytest.fixture(scope="session")
def postgresql():
    """The superuser's URL."""
    programs = _program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)).resolve().parent
    with _home() as home:
        _run(home, [programs / "initdb", "-D", "data", "-U", "root", "-E", "UTF8", "--no-locale", "--no-sync"])
        (home / "data/pg_hba.conf").write_text("host all root 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5\n")
        port = _free_port()
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        with _serving(home, command, f"postgresql+psycopg://root@127.0.0.1:{port}/postgres", signal.SIGQUIT) as url:
            yield url


@pytest.fixture(scope="session")
def mariadb():
    """The superuser's URL."""
    server, install = _program("mariadbd", "/usr/sbin"), _program("mariadb-install-db")
    with _home() as home:
        options = ["--no-defaults", f"--datadir={home}/data", "--skip-name-resolve", "--innodb-log-file-size=8M"]
        _run(home, [install, *options, "--auth-root-authentication-method=normal", "--skip-test-db"])
        port = _free_port()
        options += [f"--socket={home}/socket", "--bind-address=127.0.0.1", f"--port={port}"]
        options += ["--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        address = f"mysql+pymysql://root@127.0.0.1:{port}?ssl_disabled=true"  # or each connection loads every CA
        with _serving(home, [server, *options], address, signal.SIGKILL) as url:
            yield url


def _program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    return Path(found) if found else pytest.skip(f"{name} is not installed: run `make services`")


def _account():
    """Neither server will run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def _home():
    """Not under pytest's own folder, which no other account may enter."""
    with tempfile.TemporaryDirectory(prefix="reach-server-") as folder:
        if account := _account():
            os.chown(folder, account["user"], account["group"])
        yield Path(folder)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _run(home, command):
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, timeout=_START_S, **_account())
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def _serving(home, command, url, stop):
    log = home / "log"
    with log.open("w") as out, subprocess.Popen(command, cwd=home, stdout=out, stderr=out, **_account()) as server:
        try:
            deadline = time.monotonic() + _START_S
            while not _answers(url):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield make_url(url)
        finally:
            server.send_signal(stop)


def _answers(url):
    try:
        create_engine(url, poolclass=NullPool).connect().close()
    except OperationalError:
        return False
    return True
