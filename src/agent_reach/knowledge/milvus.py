"""One Milvus collection of vectors, embedded or on a server. Alone imports pymilvus."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.embedding.encoder import Floats
from agent_reach.errors import KnowledgeError

_CONNECT_S = 5
_READ_S = 10
_WRITE_S = 300
_NO_DOTENV = "PYTHON_DOTENV_DISABLED"
_FEW_PINGS = {"grpc.keepalive_time_ms": 600_000, "grpc.keepalive_permit_without_calls": False}
"""By default the client pings so often that Milvus Lite hangs up on it, with errors on the terminal."""
_importing = threading.Lock()


class HeldError(KnowledgeError):
    """Another process has the embedded index open."""


def _pymilvus() -> Any:
    """On import it would copy the nearest `.env` into the environment, and it logs each error that it raises."""
    with _importing:
        before, os.environ[_NO_DOTENV] = os.environ.get(_NO_DOTENV), "1"
        try:
            import pymilvus
        finally:
            del os.environ[_NO_DOTENV]
            os.environ.update({} if before is None else {_NO_DOTENV: before})
    logging.getLogger("pymilvus").setLevel(logging.CRITICAL)
    return pymilvus


class Milvus:
    def __init__(self, settings: KnowledgeSettings, folder: Path, name: str, wait_s: float) -> None:
        self._name, self._api = name, _pymilvus()
        self._where = f"Milvus at {settings.url}" if settings.url else f"the vector index in {folder}"
        self._remedy = (
            "check that it runs, and `knowledge.url` and `knowledge.token` in the settings"
            if settings.url
            else "delete that folder, and it is made again from the stored passages"
        )
        with ExitStack() as opened, self._reported():
            url = settings.url or opened.enter_context(_embedded(folder, wait_s))
            token = settings.token.get_secret_value() if settings.url and settings.token else ""
            self._client = self._api.MilvusClient(
                url, token=token, timeout=_CONNECT_S, dedicated=True, grpc_options=_FEW_PINGS
            )
            opened.callback(self._client.close)
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def load(self) -> int | None:
        """How many vectors it has, or `None` if the collection does not exist."""
        if not self._call("has_collection", timeout=_READ_S):
            return None
        self._call("load_collection")
        return int(self._call("query", filter="", output_fields=["count(*)"])[0]["count(*)"])

    def reset(self, width: int) -> None:
        if self._call("has_collection"):
            self._call("drop_collection")
        schema = self._client.create_schema(auto_id=False)
        schema.add_field("id", self._api.DataType.INT64, is_primary=True)
        schema.add_field("vector", self._api.DataType.FLOAT_VECTOR, dim=width)
        index = self._client.prepare_index_params()
        index.add_index("vector", index_type="FLAT", metric_type="IP")
        self._call("create_collection", schema=schema, index_params=index, consistency_level="Strong")

    def add_cell(self, cell: int) -> None:
        self._call("create_partition", partition_name=f"cell_{cell}")

    def insert(self, cell: int, ids: Sequence[int], vectors: Floats) -> None:
        rows = [{"id": key, "vector": vector} for key, vector in zip(ids, vectors.tolist(), strict=True)]
        self._call("insert", data=rows, partition_name=f"cell_{cell}")

    def delete(self, cell: int, ids: list[int]) -> None:
        self._call("delete", ids=ids, partition_name=f"cell_{cell}")

    def flush(self) -> None:
        self._call("flush")

    def nearest(self, vector: Floats, cells: Sequence[int], most: int) -> list[int]:
        names = [f"cell_{cell}" for cell in cells]
        found = self._call("search", data=[vector.tolist()], partition_names=names, limit=most, timeout=_READ_S)
        return [hit["id"] for hit in found[0]]

    def _call(self, method: str, timeout: float = _WRITE_S, **arguments: Any) -> Any:
        with self._reported():
            return getattr(self._client, method)(self._name, timeout=timeout, **arguments)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (KnowledgeError, ImportError):
            raise
        except Exception as error:  # pymilvus, gRPC and Milvus Lite share no base class
            cause = " ".join(str(getattr(error, "message", error)).split())[:200]
            raise KnowledgeError(f"{self._where} cannot be used ({cause}); {self._remedy}") from None


@contextmanager
def _embedded(folder: Path, wait_s: float) -> Iterator[str]:
    from milvus_lite.adapter.grpc.server import start_server_in_thread

    lock = FileLock(folder.with_suffix(".lock"), thread_local=False)
    try:
        lock.acquire(timeout=wait_s)
    except Timeout:
        raise HeldError(
            f"another process is searching {folder}, and Milvus Lite serves one at a time; "
            "stop that one, or run a Milvus server and name it in `knowledge.url`"
        ) from None
    with ExitStack() as started:
        started.callback(lock.release)
        server, database, port = start_server_in_thread(str(folder), host="127.0.0.1", port=0)
        started.callback(database.close)
        started.callback(lambda: server.stop(grace=2).wait())
        yield f"http://127.0.0.1:{port}"
