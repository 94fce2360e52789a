# /// script
# dependencies = ["semantic-router==1.1.1"]
# ///
"""semantic-router at its best on one set: `uv run --script routing_peer.py SET.json VECTORS.npz`.

It needs an older `tokenizers` than ours, hence an environment of its own. It is given vectors, and downloads nothing.
The settings are searched on the very cases that are scored, which favours it.
"""

import asyncio
import json
import re
import sys
import time
from itertools import pairwise, product
from pathlib import Path

import numpy as np
from semantic_router import IndexedRouter, Route
from semantic_router.encoders import BM25Encoder, DenseEncoder, TfidfEncoder
from semantic_router.tokenizers import BaseTokenizer

ALPHAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
TOP_KS = (1, 2, 3, 4, 5, 7, 10, 15, 20)


class Given(DenseEncoder):
    vectors: dict

    def __call__(self, docs):
        return [self.vectors[doc] for doc in docs]

    async def acall(self, docs):
        return self(docs)


class Words(BaseTokenizer):
    """Words and Chinese characters, perhaps with their pairs. Its own tokenizer is a download, and for English."""

    def __init__(self, texts, pairs):
        self._pairs = pairs
        words = sorted({word for text in texts for word in self._split(text)})
        self._ids = {word: number for number, word in enumerate(words, 1)}

    def _split(self, text):
        words = re.findall(r"[a-z0-9]+|\w", text.lower())
        return words + [" ".join(pair) for pair in pairwise(words) if self._pairs]

    @property
    def vocab_size(self):
        return len(self._ids) + 1

    def tokenize(self, texts, pad=True):
        rows = [[self._ids.get(word, 0) for word in self._split(text)] for text in texts]
        width = max(1, *map(len, rows))
        return np.array([row + [0] * (width - len(row)) for row in rows])


def sparse_scores(encoder, routes, texts, requests):
    encoder.fit(routes)
    postings = {}
    for row, vector in enumerate(getattr(encoder, "encode_documents", encoder)(texts)):
        for term, value in vector.to_dict().items():
            postings.setdefault(term, np.zeros(len(texts), np.float32))[row] = value
    scores = np.zeros((len(requests), len(texts)), np.float32)
    for row, request in enumerate(requests):
        for term, value in encoder([request])[0].to_dict().items():
            scores[row] += value * postings.get(term, 0)
    return scores


def accuracies(scores, owners, wanted):
    """Its ranking for every top_k and aggregation, in arrays: a search through the router would take hours."""
    nearest = np.argpartition(-scores, TOP_KS[-1], axis=1)[:, : TOP_KS[-1]]
    nearest = np.take_along_axis(nearest, np.argsort(-np.take_along_axis(scores, nearest, 1), axis=1), 1)
    rows = np.arange(len(scores))
    total, count = np.zeros((2, len(scores), owners.max() + 1))
    for top_k, hits in enumerate(nearest.T, 1):
        total[rows, owners[hits]] += scores[rows, hits]
        count[rows, owners[hits]] += 1
        if top_k in TOP_KS:
            # "max" ranks as top_k=1 does, whatever top_k is.
            for aggregation, ranked in (("sum", total), ("mean", total / np.maximum(count, 1))):
                yield np.mean(ranked.argmax(axis=1) == wanted), top_k, aggregation


async def answers(router, requests):
    started = time.process_time()
    names = [(await router.acall(request)).name for request in requests]
    return names, (time.process_time() - started) / len(requests)


def main():
    given, vectors = json.loads(Path(sys.argv[1]).read_bytes()), dict(np.load(sys.argv[2]))
    routes = [Route(name=name, utterances=texts) for name, texts in given["routes"].items()]
    texts, requests = [text for route in routes for text in route.utterances], given["requests"]
    owners = np.array([number for number, route in enumerate(routes) for _ in route.utterances])
    wanted = np.array([list(given["routes"]).index(name) for name in given["wanted"]])
    sparse = {
        "TF-IDF": TfidfEncoder(),
        "BM25": BM25Encoder(Words(texts, pairs=False)),
        "BM25 with pairs": BM25Encoder(Words(texts, pairs=True)),
    }
    lexical = {name: sparse_scores(encoder, routes, texts, requests) for name, encoder in sparse.items()}
    tried = []
    for view, matrix in vectors.items():
        dense = matrix[len(texts) :] @ matrix[: len(texts)].T
        for hybrid, alpha in [("", 1.0), *product(lexical, ALPHAS)]:
            scores = alpha * dense + (1 - alpha) * lexical.get(hybrid, 0)
            tried += [(*found, view, hybrid, alpha) for found in accuracies(scores, owners, wanted)]

    def run(setting, requests):
        _, top_k, aggregation, view, hybrid, alpha = setting
        encoder = Given(name=view, vectors=dict(zip(texts + given["requests"], vectors[view], strict=True)))
        options = {"sparse_encoder": sparse.get(hybrid), "alpha": alpha, "top_k": top_k, "aggregation": aggregation}
        return asyncio.run(answers(IndexedRouter(encoder, routes, **options), requests))

    best = max(tried)
    names, seconds = run(best, requests)
    _, plain_seconds = run(max(setting for setting in tried if not setting[4]), requests[:200])
    settings = "{3}, {4}, alpha {5}, top_k {1}, {2}".format(*best)
    print(json.dumps({"names": names, "seconds": seconds, "plain_seconds": plain_seconds, "settings": settings}))


if __name__ == "__main__":
    main()
