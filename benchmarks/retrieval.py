"""How often a search finds the right passage, whether it knows when there is none, and how it grows with the store."""

import asyncio
import json
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from statistics import mean, median

import numpy as np

from agent_reach import ReachCenter
from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.embedding.encoders import load_encoders
from agent_reach.knowledge.archive import Archive
from agent_reach.knowledge.catalog import Entry, direction
from agent_reach.knowledge.passages import Passage
from benchmarks.figure import Figure
from benchmarks.routing_sets import DATA

TARGETS = {"xquad-en": 98.5, "xquad-zh": 98}
SIZES = (10_000, 100_000)


def measure():
    if not (DATA / "retrieval").is_dir():
        print(f"retrieval is skipped: {DATA} has no retrieval sets; set REACH_BENCH_DATA", file=sys.stderr)
        return
    for name in TARGETS:
        yield from asyncio.run(quality(name))
    yield from scale()


def rows(name, file):
    return [json.loads(line) for line in (DATA / "retrieval" / name / f"{file}.jsonl").read_bytes().splitlines()]


async def quality(name):
    """The second half's questions are first asked with only the first half stored, where they have no answer."""
    passages, questions = rows(name, "passages"), rows(name, "questions")
    half = passages[: len(passages) // 2]
    stored = {passage["id"] for passage in half}
    async with ReachCenter() as center:
        await center.knowledge.add_texts(half)
        unanswerable = [await center.knowledge.search(one["text"]) for one in questions if one["passage"] not in stored]
        await center.knowledge.add_texts(passages)
        right = [
            [hit for hit in await center.knowledge.search(one["text"]) if hit.source_id == one["passage"]]
            for one in questions
        ]
    unknown = mean(not any(hit.relevant for hit in hits) for hits in unanswerable)
    return [
        Figure(f"{name}: recall2", 100 * mean(map(bool, right)), least=TARGETS[name]),
        Figure(f"{name}: right passage quoted", 100 * mean(any(hit.relevant for hit in hits) for hits in right)),
        Figure(f"{name}: 'I don't know' where there is no answer", 100 * unknown),
    ]


def made_up(count, encoders):
    """Encoding 100,000 texts takes over an hour, so a passage is three real sentences, each with its real vector.

    They are drawn from a stretch of one set, so passages have topics. The vocabulary never grows, which is the hard
    case for the index of words: each word's list of passages grows as the store does.
    """
    random = Random(0)
    parts = [part for name in TARGETS for row in rows(name, "passages") for part in Passage(row["text"]).parts]
    vectors = encoders.encode_cached(parts, document=True)[:, encoders.views.meaning]
    for number in range(count):
        start = random.randrange(len(parts) - 40)
        drawn = random.sample(range(start, start + 40), 3)
        passage = Passage("\n".join(parts[row] for row in drawn))
        yield Entry(str(number), str(number), "", False, [passage], [vectors[drawn]])


def scale():
    """Whole searches, with the query's encoding, by the clock. The two stores take turns."""
    encoders = load_encoders(None)
    entries = list(made_up(max(SIZES), encoders))
    queries = [row["text"] for name in TARGETS for row in rows(name, "questions")[::12]]
    with ExitStack() as stack:
        archives, seconds = [], [[] for _ in SIZES]
        for count in SIZES:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            archives.append(stack.enter_context(closing(Archive(KnowledgeSettings(), folder, None))))
            archives[-1].put(entries[:count], None)
            archives[-1].index()
        for query in queries:
            for archive, taken in zip(archives, seconds, strict=True):
                started = time.perf_counter()
                archive.search(query, 2, [], [])
                taken.append(time.perf_counter() - started)
        reached = nearest_reached(archives[-1], entries, [encoders.encode_multilingual(query) for query in queries])
    small, large = (median(taken) * 1000 for taken in seconds)
    yield Figure("search, 100,000 passages / 10,000", large / small, most=3, detail=f"{large:.1f} ms / {small:.1f} ms")
    yield Figure("of the 10 nearest vectors in 100,000, found", 100 * reached)


def nearest_reached(archive, entries, queries):
    """What searching only the nearest cells costs, against comparing every vector. Passages are numbered from 1."""
    vectors = np.array([direction(entry.vectors[0]) for entry in entries])
    shares = []
    for query in queries:
        cosines = vectors @ query
        found = np.array(archive._cells.nearest(query, ["default"], 10)) - 1
        shares.append((cosines[found] >= np.sort(cosines)[-10] - 1e-3).mean())
    return mean(shares)
