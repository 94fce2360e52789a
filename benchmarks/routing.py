"""How often the router is right, before and after calibration, and its errors and time beside semantic-router's."""

import asyncio
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from agent_reach.embedding.encoders import load_encoders
from benchmarks.figure import Figure, ratio, share
from benchmarks.registered import center_with, fitted
from benchmarks.sets import WITH_EXAMPLES, cases_of, skills_of

HERE = Path(__file__).resolve().parent
TOP1 = {"clinc150": 94, "banking77": 87.5, "smp2017": 89, "toole": 58}
ROUTED = {"clinc150": 86, "banking77": 73, "smp2017": 74}
TAUGHT, TAUGHT_TOP1 = "banking77", 94
MAX_WRONG, MAX_WRONG_BY_DEFAULT = 5, 10
SPLIT_SEED = 7
TIMED = 200


def measure():
    errors = []
    for name, least in TOP1.items():
        skills, cases = skills_of(name), cases_of(name)
        in_scope = [case for case in cases if case.skill]
        with encoding_once():
            top1, *gates = asyncio.run(quality(name, skills, cases, least, ROUTED.get(name)))
            yield from (top1, *gates)
            if name in WITH_EXAMPLES:
                peer_top1, times = beside_peer(skills, in_scope)
                errors.append((100 - top1.value, 100 - peer_top1.value))
                yield from (peer_top1, times)
        if name in WITH_EXAMPLES:
            yield asyncio.run(whole_match(skills, in_scope))
    with encoding_once():
        skills, cases, taught = skills_of(TAUGHT), cases_of(TAUGHT), cases_of(TAUGHT, "train")
        yield from asyncio.run(quality(f"{TAUGHT}, taught {len(taught):,}", skills, cases, TAUGHT_TOP1, None, taught))
    error, peer_error = map(mean, zip(*errors, strict=True))
    detail = f"{error:.1f}% / {peer_error:.1f}%, each set weighing the same: {1 - error / peer_error:.0%} fewer"
    yield Figure("errors / semantic-router's", error / peer_error, most=2 / 3, detail=detail)


@contextmanager
def encoding_once():
    """Every center in a process has the same encoders. Within this, they remember each request's exact vector."""
    encoders = load_encoders(None)
    both = list(filter(None, (encoders, encoders.english_pair)))
    for one in both:
        one.encode = cache(one.encode)
    try:
        yield
    finally:
        for one in both:
            del one.encode


async def quality(name, skills, cases, least_top1, least_routed, taught=()):
    """Calibration sees one half of the requests, and is judged on the other."""
    cases, half = list(cases), len(cases) // 2
    Random(SPLIT_SEED).shuffle(cases)
    async with center_with(skills) as center:
        if taught:
            await center.teach(taught)
        plain = [(await center.match(case.text), case.skill) for case in cases]
        await center.calibrate(cases[:half], max_wrong=MAX_WRONG / 100)
        calibrated = [(await center.match(case.text), case.skill) for case in cases[half:]]
    first = [match.candidates[0][0] == wanted for match, wanted in plain if wanted]
    return [
        share(f"{name}: top 1, %", first, least=least_top1),
        *gate("calibrated", calibrated, least_routed, least_routed and MAX_WRONG),
        *gate("by default", plain, None, least_routed and MAX_WRONG_BY_DEFAULT),
    ]


def gate(name, matches, least, most):
    yield share(f"  routed, {name}, %", [match.skill == wanted for match, wanted in matches if wanted], least=least)
    yield share(f"  wrong, {name}, %", [match.skill != wanted for match, wanted in matches if match.skill], most=most)


def beside_peer(skills, cases):
    """The center's saved fit is found again. The first pass leaves no text for the second to encode."""
    encoders = load_encoders(None)
    router = fitted(skills, encoders)
    for _ in range(2):
        started = time.process_time()
        for case in cases:
            router.route(case.text)
        seconds = (time.process_time() - started) / len(cases)
    peer = theirs(skills, cases, encoders)
    right = mean(name == case.skill for name, case in zip(peer["names"], cases, strict=True))
    detail = f"{seconds * 1000:.2f} ms / {peer['seconds'] * 1000:.2f} ms"
    detail += f" ({peer['plain_seconds'] * 1000:.2f} ms when not hybrid)"
    return (
        Figure("  top 1 of semantic-router, %", 100 * right, detail=peer["settings"]),
        Figure("  time outside the encoders / semantic-router's", seconds / peer["seconds"], most=1, detail=detail),
    )


def theirs(skills, cases, encoders):
    """Each of our three encoders is offered. A route's utterances are the skill's description and examples."""
    routes = {skill.name: [skill.description, *(example.text for example in skill.examples)] for skill in skills}
    requests = [case.text for case in cases]
    texts = [text for utterances in routes.values() for text in utterances] + requests
    vectors = {encoders.multilingual.card.source: encoders.encode_cached(texts)[:, encoders.views.meaning]}
    if pair := encoders.english_pair:
        both = pair.encode_cached(texts)
        vectors[pair.multilingual.card.source] = both[:, pair.views.meaning]
        vectors[pair.english.card.source] = both[:, pair.views.english]
    uv = shutil.which("uv", path=os.pathsep.join([str(HERE.parent / ".tools" / "bin"), *os.get_exec_path()])) or "uv"
    with tempfile.TemporaryDirectory() as scratch:
        given, matrices = Path(scratch, "set.json"), Path(scratch, "vectors.npz")
        given.write_text(json.dumps({"routes": routes, "requests": requests, "wanted": [case.skill for case in cases]}))
        np.savez(matrices, **{name: matrix for name, matrix in vectors.items() if matrix.any(axis=1).all()})
        command = [uv, "run", "--quiet", "--script", HERE / "routing_peer.py", given, matrices]
        # One thread, as ours has: an idle pool's spinning would count as its time.
        environment = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return json.loads(subprocess.check_output(command, env=environment).splitlines()[-1])


async def whole_match(skills, cases):
    encoders, bare, whole = load_encoders(None), [], []
    async with center_with(skills) as center:
        await center.match("warm up")
        for case in cases[:: max(1, len(cases) // TIMED)]:
            started = time.process_time()
            encoders.encode_multilingual(case.text)
            encoded = time.process_time()
            await center.match(case.text)
            whole.append(time.process_time() - encoded)
            bare.append(encoded - started)
    return ratio("  a whole match / bare multilingual call", whole, bare, most=2.5)
