"""What the default encoders' download weighs, and the memory that converting them needs. It downloads them anew."""

import os
import resource
import tempfile
from pathlib import Path

from agent_reach.embedding.cache import converted
from agent_reach.embedding.encoders import DEFAULT_MODEL, ENGLISH_MODELS
from agent_reach.embedding.hub import download
from benchmarks.figure import Figure
from benchmarks.usage import peak_bytes


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        fetched, cache = Path(scratch, "fetched"), Path(scratch, "cache")
        os.environ["REACH_CACHE_DIR"] = str(cache)
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_UPDATE_CHECK"] = "1"
        for name in (DEFAULT_MODEL, *ENGLISH_MODELS):
            download(name, fetched / name)
            converted(str(fetched / name))
        yield Figure("downloaded, MB", megabytes(fetched))
        yield Figure("kept in the cache, MB", megabytes(cache))
    yield Figure("peak memory of a conversion, MB", peak_bytes(resource.getrusage(resource.RUSAGE_CHILDREN)) / 1e6)


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
