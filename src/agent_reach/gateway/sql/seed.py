"""A SQLite database made once from a script."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

_LOCK_WAIT_S = 120


def seed_database(file: Path, script: str) -> None:
    """The file appears whole or not at all, however many processes try. Raises `sqlite3.Error` or `OSError`."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock", timeout=_LOCK_WAIT_S):
        if file.exists():
            return
        draft = Path(f"{file}.draft")
        # A journal left by a deleted database would be replayed into the new one.
        for stale in (str(draft), *(f"{name}-{kind}" for name in (file, draft) for kind in ("wal", "shm", "journal"))):
            Path(stale).unlink(missing_ok=True)
        try:
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;")
                connection.executescript(script)
                connection.commit()
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
