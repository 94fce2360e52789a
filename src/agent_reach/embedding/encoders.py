"""The encoders that routing uses together: a multilingual one, and beside the default two English ones."""

import hashlib
import os
import shutil
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent_reach.embedding.cache import cache_dir, converted
from agent_reach.embedding.card import CARD
from agent_reach.embedding.encoder import Encoder, Floats, TextEncoder
from agent_reach.embedding.remote import RemoteEncoder
from agent_reach.embedding.shelf import Shelf
from agent_reach.errors import EncoderError
from agent_reach.language.text import language_of

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_MODELS = ("sentence-transformers/all-MiniLM-L12-v2", "intfloat/e5-small-v2")

_ENGLISH_FOLDERS = ("english", "english-partner")
_PREFIXES = ("", "", "query: ")
_VECTORS_KEPT = 200_000
_SAVE_EVERY = 500

_loading = threading.Lock()
_loaded: dict[tuple[Path, ...] | str, "Encoders"] = {}


@dataclass(frozen=True)
class Views:
    """Where each view of a text lies in its vector. A view is a unit vector, or zeros, or has no width."""

    meaning: slice
    wording: slice
    english: slice
    paired: bool
    """Whether two English encoders give the views, with no multilingual one."""


class Encoders:
    """Safe to share between threads."""

    def __init__(
        self,
        multilingual: TextEncoder,
        english: Encoder | None = None,
        partner: Encoder | None = None,
        *,
        paired: bool = False,
    ) -> None:
        self.multilingual = multilingual
        self.english = english
        self.identity = "+".join(one.identity for one in (multilingual, english, partner) if one)
        layers, width = multilingual.encode("a").shape
        self.width: int = layers * width + (english.encode("a").shape[1] if english else 0)
        self.views = Views(slice(0, width), slice(width, layers * width), slice(layers * width, self.width), paired)
        self.english_pair = Encoders(english, partner, paired=True) if english and partner else None
        """For where no other language is involved: two English encoders read better than one and the multilingual."""

    def encode(self, text: str, *, document: bool = False) -> Floats:
        """All the views of one text, with no cache. The English view is zeros for a text in Chinese."""
        vector = np.zeros(self.width, np.float32)
        vector[: self.views.english.start] = self.multilingual.encode(text, document=document).ravel()
        if self.english and language_of(text) == "en":
            vector[self.views.english] = self.english.encode(text, document=document)[0]
        return vector

    def encode_multilingual(self, text: str) -> Floats:
        """The multilingual encoder's embedding alone, with no cache."""
        embedding: Floats = self.multilingual.encode(text)[0]
        return embedding

    def encode_documents(self, texts: Sequence[str]) -> Floats:
        """The multilingual encoder's unit vector for each passage, with no cache."""
        vectors = np.zeros((len(texts), self.views.meaning.stop), np.float32)
        for row, layers in enumerate(self.multilingual.encode_all(texts, document=True)):
            vectors[row] = layers[0]
        return vectors

    def encode_cached(self, texts: Sequence[str], *, document: bool = False) -> Floats:
        """A row for each text. They are kept on disk, so this is for what skills declare, never for requests."""
        vectors = np.zeros((len(texts), self.width), np.float32)
        start = self.views.english.start
        for row, layers in enumerate(_shelved(self.multilingual, texts, document)):
            vectors[row, :start] = layers
        if self.english:
            rows = [row for row, text in enumerate(texts) if language_of(text) == "en"]
            for row, layers in zip(rows, _shelved(self.english, [texts[row] for row in rows], document), strict=True):
                vectors[row, start:] = layers[: self.width - start]
        return vectors


def _shelved(encoder: TextEncoder, texts: Sequence[str], document: bool) -> list[NDArray[np.float16]]:
    shelf = Shelf(cache_dir() / "vectors.sqlite", _VECTORS_KEPT)
    keys = [hashlib.sha256(ascii((encoder.identity, document, text)).encode()).digest() for text in texts]
    known = shelf.get(keys)
    missing = iter({key: text for key, text in zip(keys, texts, strict=True) if key not in known}.items())
    while batch := list(islice(missing, _SAVE_EVERY)):
        vectors = encoder.encode_all([text for _, text in batch], document=document)
        fresh = {key: vector.astype("<f2").tobytes() for (key, _), vector in zip(batch, vectors, strict=True)}
        shelf.put(fresh)
        known |= fresh
    return [np.frombuffer(known[key], "<f2") for key in keys]


def load_encoders(router_model: str | None = None) -> Encoders:
    """The encoders for a hub name, a folder or a URL; by default for `REACH_ROUTER_MODEL`, or `DEFAULT_MODEL`."""
    if "://" in (model := _named(router_model)):
        # Not under the lock, where each caller would wait out the others' time-outs.
        return _loaded.get(model) or _loaded.setdefault(model, Encoders(RemoteEncoder(model)))
    folders = _folders(model)
    with _loading:
        if folders not in _loaded:
            _loaded[folders] = Encoders(*map(Encoder, folders, _PREFIXES))
        return _loaded[folders]


def export_encoders(router_model: str | None, target: Path) -> Path:
    """Write a folder that, given as `router_model`, routes the same with no network."""
    target = target.expanduser().resolve()
    if target.exists() and not (target.is_dir() and not any(target.iterdir())):
        raise EncoderError(f"cannot export the encoder: {target} already exists; name a new or empty folder")
    if "://" in (model := _named(router_model)):
        raise EncoderError("an embeddings URL cannot be exported; name a model on the hub, or a folder")
    main, *english = _folders(model)
    try:
        # The card comes last: a copy that was cut short is not taken for an encoder.
        shutil.copytree(main, target, ignore=shutil.ignore_patterns(CARD, *_ENGLISH_FOLDERS), dirs_exist_ok=True)
        for folder, name in zip(english, _ENGLISH_FOLDERS, strict=False):
            shutil.copytree(folder, target / name)
        shutil.copy(main / CARD, target)
    except OSError as error:
        raise EncoderError(f"cannot export the encoder to {target} ({error}); name another folder") from error
    return target


def _named(router_model: str | None) -> str:
    return router_model or os.environ.get("REACH_ROUTER_MODEL") or DEFAULT_MODEL


def _folders(model: str) -> tuple[Path, ...]:
    main = converted(model)
    if model == DEFAULT_MODEL:
        return main, *map(converted, ENGLISH_MODELS)
    return main, *takewhile(Path.is_dir, (main / name for name in _ENGLISH_FOLDERS))
