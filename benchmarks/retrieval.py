"""How often a search finds the right passage, and whether it knows when there is none."""

import asyncio

from agent_reach import ReachCenter
from benchmarks.figure import share
from benchmarks.sets import rows

TARGETS = {"xquad-en": 98.5, "xquad-zh": 98}


def measure():
    for name in TARGETS:
        yield from asyncio.run(quality(name))


async def quality(name):
    """The second half's questions are first asked with only the first half stored, where they have no answer."""
    passages, questions = rows(f"retrieval/{name}/passages"), rows(f"retrieval/{name}/questions")
    half = passages[: len(passages) // 2]
    stored = {passage["id"] for passage in half}
    async with ReachCenter() as center:
        await center.knowledge.add_texts(half)
        unanswerable = [await center.knowledge.search(one["text"]) for one in questions if one["passage"] not in stored]
        await center.knowledge.add_texts(passages[len(half) :])
        right = [
            [hit for hit in await center.knowledge.search(one["text"]) if hit.source_id == one["passage"]]
            for one in questions
        ]
    unknown = [not any(hit.relevant for hit in hits) for hits in unanswerable]
    return [
        share(f"{name}: right passage among the first two, %", list(map(bool, right)), least=TARGETS[name]),
        share("  right passage quoted, %", [any(hit.relevant for hit in hits) for hits in right]),
        share("  'I don't know' where there is no answer, %", unknown),
    ]
