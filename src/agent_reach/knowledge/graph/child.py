"""The reader's process: a query in and its rows out, a line of JSON each. It imports none of ours, to start quickly."""

import json
import math
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from importlib import import_module
from typing import Any

_ADDRESS_SPACE = 1 << 34
_THREADS = 2
_ORPHAN_S = 30


@contextmanager
def connected(path: str, memory_mb: int, *, read_only: bool) -> Iterator[Any]:
    import ladybug

    limits: dict[str, Any] = {"buffer_pool_size": memory_mb << 20, "max_db_size": _ADDRESS_SPACE}
    with (
        closing(ladybug.Database(path, read_only=read_only, max_num_threads=_THREADS, **limits)) as database,
        closing(ladybug.Connection(database)) as connection,
    ):
        yield connection


def _read(path: str, query: str, parameters: dict[str, Any], rows: int, timeout_s: float, memory_mb: int) -> Any:
    """The file is opened for this one query, so the limit on memory is its own."""
    with connected(path, memory_mb, read_only=True) as connection:
        connection.set_query_timeout(max(1, int(timeout_s * 1000)))
        try:
            with closing(connection.execute(query, parameters)) as result:
                return {"columns": result.get_column_names(), "rows": result.get_n(rows)}
        except RuntimeError as error:
            return {"refused": str(error)}


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    alarm = getattr(signal, "alarm", lambda seconds: 0)
    import_module("ladybug")  # now, so that it is no part of the first query's time
    print(flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        alarm(math.ceil(request["timeout_s"]) + _ORPHAN_S)  # in case the parent dies
        try:
            reply = _read(**request)
        except RuntimeError as error:
            reply = {"failed": str(error)}
        alarm(0)
        print(json.dumps(reply, default=lambda v: float(v) if isinstance(v, Decimal) else str(v)), flush=True)


if __name__ == "__main__":
    _serve()
