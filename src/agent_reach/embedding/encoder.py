"""Runs one converted encoder."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from agent_reach.embedding.card import CARD, GRAPH, TOKENIZER, Card
from agent_reach.errors import EncoderError

Floats = NDArray[np.float32]

_LAYERS = ("last_hidden_state", "early_hidden_state")
_POOLS: dict[str, Any] = {
    "mean": partial(np.mean, axis=0),
    "max": partial(np.max, axis=0),
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
}


class TextEncoder(Protocol):
    identity: str
    """Equal identities give equal vectors."""

    def encode(self, text: str, *, document: bool = False) -> Floats:
        """A unit vector for each layer; the first is the sentence's embedding."""

    def encode_all(self, texts: Sequence[str], *, document: bool = False) -> list[Floats]: ...


class Encoder:
    """Safe to call from several threads. Each call runs on its caller's thread alone."""

    def __init__(self, folder: Path, prefix: str = "") -> None:
        """`prefix` is for a model that needs one before every text, and whose config does not say so."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.folder = folder
        self._prefix = prefix
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self.card = Card.model_validate_json((folder / CARD).read_bytes())
            tokenizer = Tokenizer.from_file(folder / TOKENIZER)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(self.card.usage.max_tokens)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a base class of its own for errors.
            raise EncoderError(
                f"the encoder in {folder} cannot be loaded ({error}). "
                "Delete that folder if it is in the cache; if it was exported, export and copy it again."
            ) from error
        self.identity = f"{prefix}{self.card.source}@{self.card.digest}"
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._outputs = [name for name in _LAYERS if name in outputs] or outputs[:1]

    def encode(self, text: str, *, document: bool = False) -> Floats:
        """A unit vector for each layer that the graph gives: the sentence's embedding, then an early layer's mean.

        Texts are never batched, because 8-bit arithmetic would make a vector depend on the rest of its batch.
        """
        usage = self.card.usage
        text = (self._prefix or (usage.document_prefix if document else usage.query_prefix)) + text
        text = text.encode(errors="replace").decode()  # The tokenizer refuses a lone surrogate.
        ids = np.array([self._tokenizer.encode(text.lower() if usage.lower_case else text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        last, *early = self._session.run(self._outputs, {name: feed[name] for name in self._inputs})
        sentence = _POOLS[usage.pooling](last[0]) if last.ndim == 3 else last[0]
        vectors = np.array([sentence, *(states[0].mean(axis=0) for states in early)], np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def encode_all(self, texts: Sequence[str], *, document: bool = False) -> list[Floats]:
        return [self.encode(text, document=document) for text in texts]
