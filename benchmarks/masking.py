"""What masking leaves, what it takes wrongly, and how its time grows with the text."""

import json
import random
import time

from agent_reach.masking import mask
from benchmarks.figure import Figure
from tests.masking import samples

COUNT = 10_000
SMALL, LARGE = 10_000, 160_000
EVENT = {
    "skill": "order_status",
    "status": "ok",
    "text": "帮我查一下订单T10086现在到哪了",
    "args": {"order_id": "T10086"},
}


def percent_masked(texts):
    return 100 * sum(mask(text) != text for text in texts) / COUNT


def seconds(call, value, repeats=1):
    """The process's own time, and the least of three, since the machine may be busy."""
    times = []
    for _ in range(3):
        start = time.process_time()
        for _ in range(repeats):
            call(value)
        times.append((time.process_time() - start) / repeats)
    return min(times)


def repeated(unit, size):
    """Its end makes every detector run."""
    return unit * (size // len(unit)) + "，token a@b 1234567"


def measure():
    rng, left = random.Random(1), 0
    for make in rng.choices(list(samples.PERSONAL.values()), k=COUNT):
        label, value = make(rng)
        sentence = rng.choice(samples.SENTENCES)
        left += mask(sentence.format(label + value)) not in [sentence.format(f"{label}[{k}]") for k in samples.PERSONAL]
    yield Figure("personal values not wholly masked", left, most=0, detail=f"of {COUNT:,}")
    yield Figure("order numbers, amounts, times masked, %", percent_masked(samples.impersonal(rng, COUNT)), most=0.5)
    yield Figure("  order numbers alone, %", percent_masked(samples.order_number(rng) for _ in range(COUNT)))
    yield Figure("  6 to 24 random digits alone, %", percent_masked(samples.plain_digits(rng) for _ in range(COUNT)))
    yield Figure("  11 random digits alone, %", percent_masked(samples.digits(rng, 11) for _ in range(COUNT)))
    yield Figure("  11 after 订单号, %", percent_masked(f"订单号{samples.digits(rng, 11)}" for _ in range(COUNT)))

    prose = " ".join(sentence.format("".join(samples.phone(rng))) for sentence in samples.SENTENCES)
    times = {unit: [seconds(mask, repeated(unit, n)) / n for n in (SMALL, LARGE)] for unit in [prose, *samples.HOSTILE]}
    worst = max(times, key=lambda unit: times[unit][1] / times[unit][0])
    detail = f"the worst of {len(times)} texts, {worst[:20]!r}; quadratic would be {LARGE // SMALL}"
    yield Figure("time per character, at 16 times the size", times[worst][1] / times[worst][0], most=2, detail=detail)
    yield Figure("slowest text, µs per character", 1e6 * max(large for _, large in times.values()))
    own = seconds(mask, EVENT, 2000)
    yield Figure(
        "an ordinary event, to json.dumps", own / seconds(json.dumps, EVENT, 2000), detail=f"{own * 1e6:.1f} µs"
    )
