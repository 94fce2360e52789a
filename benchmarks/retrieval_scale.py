"""How the time of a search grows with the store, and what searching only the nearest cells loses."""

import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from agent_reach.contracts.knowledge import KnowledgeSettings
from agent_reach.embedding.encoders import load_encoders
from agent_reach.knowledge.archive import Archive
from agent_reach.knowledge.catalog import Entry, direction
from agent_reach.knowledge.passages import Passage
from benchmarks.figure import Figure, ratio
from benchmarks.sets import rows

SETS = ("retrieval/xquad-en", "retrieval/xquad-zh")
SIZES = (10_000, 100_000)


def made_up(count, encoders):
    """Encoding 100,000 texts takes over an hour, so a passage is three real sentences, each with its real vector.

    They are drawn from a stretch of one set, so passages have topics. The vocabulary never grows, which is the hard
    case for the index of words: each word's list of passages grows as the store does.
    """
    random = Random(0)
    parts = [part for name in SETS for row in rows(f"{name}/passages") for part in Passage(row["text"]).parts]
    vectors = encoders.encode_cached(parts, document=True)[:, encoders.views.meaning]
    for number in range(count):
        start = random.randrange(len(parts) - 40)
        drawn = random.sample(range(start, start + 40), 3)
        passage = Passage("\n".join(parts[row] for row in drawn))
        yield Entry(str(number), str(number), "", False, [passage], [vectors[drawn]])


def measure():
    """Whole searches, with the query's encoding, by the clock. The two stores take turns."""
    encoders = load_encoders(None)
    entries = list(made_up(max(SIZES), encoders))
    queries = [row["text"] for name in SETS for row in rows(f"{name}/questions")[::12]]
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
    yield ratio("search, 100,000 passages / 10,000", seconds[1], seconds[0], most=3)
    yield Figure("of the 10 nearest vectors in 100,000, found, %", 100 * reached)


def nearest_reached(archive, entries, queries):
    """What searching only the nearest cells costs, against comparing every vector. Passages are numbered from 1."""
    vectors = np.array([direction(entry.vectors[0]) for entry in entries])
    shares = []
    for query in queries:
        cosines = vectors @ query
        found = np.array(archive._cells.nearest(query, ["default"], 10)) - 1
        shares.append((cosines[found] >= np.sort(cosines)[-10] - 1e-3).mean())
    return mean(shares)
