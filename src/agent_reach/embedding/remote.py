"""An encoder behind an OpenAI-compatible embeddings URL, written as `http://HOST/v1#MODEL`."""

import json
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from time import monotonic, sleep
from typing import Any
from urllib.parse import unquote

import numpy as np

from agent_reach.embedding.encoder import Floats
from agent_reach.errors import EncoderError, ModelError
from agent_reach.policy.model_faults import Server, complaint

_KEY, _TIMEOUT = "REACH_EMBEDDINGS_API_KEY", "REACH_EMBEDDINGS_TIMEOUT"
_TIMEOUT_S = 10
_BATCHES = (32, 10, 4, 1)
_LONGEST, _SHORTEST = 8000, 64
_PAUSES_S = (0.2, 1)
_LONGEST_PAUSE_S = 5
_TOO_MUCH = re.compile(r"batch|too (large|long|many)|length|tokens|exceed|larger than|at most|maximum", re.I)


class _TooMuchError(ModelError):
    """The server takes fewer texts, or shorter ones."""


class RemoteEncoder:
    """Safe to call from several threads. Every call ends, with vectors or with an `EncoderError`."""

    def __init__(self, url: str) -> None:
        import httpx2

        base, _, model = url.partition("#")
        if not (model := unquote(model).strip()):
            raise EncoderError("router_model: the URL names no model; write it as http://HOST:PORT/v1#MODEL")
        key = os.environ.get(_KEY, "")
        try:
            self._server = Server.at(base, "/embeddings", model, key, url_setting="`router_model`", key_setting=_KEY)
        except ModelError as error:
            raise EncoderError(str(error)) from None
        self._timeout_s = _timeout_s()
        self._batch = _BATCHES[0]
        self._width: int | None = None
        self._served = ""
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {self._server.key}"} if key.strip() else {})
        self._recent = lru_cache(256)(lambda text: self.encode_all([text])[0])
        """Planning reads a request's clauses more than once."""
        try:
            self.encode("a")
        except EncoderError:
            self._client.close()
            raise
        # llama.cpp serves whatever it has loaded, whichever name is asked for, and says so in its reply.
        self.identity = f"{self._server.shown}#{model}@{self._served}/{self._width}"

    def encode(self, text: str, *, document: bool = False) -> Floats:
        return self._recent(text).copy()

    def encode_all(self, texts: Sequence[str], *, document: bool = False) -> list[Floats]:
        vectors: list[Floats] = []
        size = self._batch
        try:
            while batch := [text[:_LONGEST].strip() or "." for text in texts[len(vectors) : len(vectors) + size]]:
                try:
                    vectors += self._fetch(batch) if len(batch) > 1 else self._fetch_start(batch[0])
                except _TooMuchError:
                    if len(batch) == 1:
                        raise
                    size = next(smaller for smaller in _BATCHES if smaller < len(batch))
                else:
                    # Where one text goes alone, it was likelier too long than the batch too large.
                    size = self._batch = size if len(batch) > 1 else self._batch
        except ModelError as error:
            raise EncoderError(f"the embeddings server gave no vectors: {error}") from None
        return vectors

    def _fetch_start(self, text: str) -> list[Floats]:
        """Of as much of the text as the server takes, as a local encoder reads only its start."""
        try:
            return self._fetch([text])
        except _TooMuchError:
            if len(text) <= _SHORTEST:
                raise
        return self._fetch_start(text[: len(text) * 2 // 3])

    def _fetch(self, texts: list[str]) -> list[Floats]:
        deadline = monotonic() + self._timeout_s * (1 + len(texts) // 4)
        for pause_s in _PAUSES_S:
            try:
                return self._post(texts, deadline)
            except ModelError as error:
                wait_s = max(error.retry_after_s or 0, pause_s)
                if error.fault == "request" or wait_s > min(_LONGEST_PAUSE_S, deadline - monotonic()):
                    raise
            sleep(wait_s)
        return self._post(texts, deadline)

    def _post(self, texts: list[str], deadline: float) -> list[Floats]:
        import httpx2

        server, body = self._server, bytearray()
        sent = json.dumps({"model": server.model, "input": texts, "encoding_format": "float"}, ensure_ascii=False)
        try:
            with self._client.stream(
                "POST",
                server.url,
                content=sent.encode(errors="replace"),
                headers={"Content-Type": "application/json"},
                timeout=max(deadline - monotonic(), 0.01),
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if monotonic() > deadline:  # keep-alive bytes defeat the time-out for a read
                        raise httpx2.ReadTimeout("")
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise server.unreached(error) from None
        except httpx2.TimeoutException:
            raise ModelError(f"{server.shown} did not answer in time; check it, or raise {_TIMEOUT}") from None
        except httpx2.RequestError as error:
            raise server.broke_off(str(error) or type(error).__name__) from None
        except (httpx2.InvalidURL, UnicodeError):
            raise server.astray("is not a usable address") from None
        if response.is_success:
            return self._vectors(bytes(body), len(texts))
        status, said = response.status_code, complaint(bytes(body))
        refusal = server.refusal(status, said, response.headers.get("retry-after"))
        unexplained = status in (400, 422) and len(texts) > 1
        if status == 413 or unexplained or (status in (400, 422, 500) and _TOO_MUCH.search(said)):
            raise _TooMuchError(str(refusal))
        raise refusal

    def _vectors(self, body: bytes, count: int) -> list[Floats]:
        try:
            reply: dict[str, Any] = json.loads(body)
            rows = sorted(reply["data"], key=lambda row: row.get("index") or 0)
            vectors = np.array([row["embedding"] for row in rows], np.float32)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._server.unreadable(body) from None
        if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
            raise self._server.astray("did not give one finite vector for each text")
        served = str(reply.get("model") or "")
        if self._width is None:
            self._width, self._served = vectors.shape[1], served
        if (vectors.shape[1], served) != (self._width, self._served):
            raise ModelError(f"{self._server.shown} now serves another model; restart, so that vectors are made anew")
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return list(vectors[:, None])


def _timeout_s() -> float:
    given = os.environ.get(_TIMEOUT) or str(_TIMEOUT_S)
    if not re.fullmatch(r"\d{1,5}(\.\d+)?", given) or not float(given):
        raise EncoderError(f"{_TIMEOUT} is {given!r}; give a number of seconds above 0")
    return float(given)
