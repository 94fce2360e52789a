"""Where encoders are kept on disk, and how a model's name or folder becomes a converted one."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from agent_reach.embedding.card import CARD
from agent_reach.errors import EncoderError

_CONVERSION = 1
"""Raised when conversion changes, so that what was converted before is not used."""


def cache_dir() -> Path:
    named = os.environ.get("REACH_CACHE_DIR")
    return Path(named).expanduser().absolute() if named else user_cache_path("agent-reach", appauthor=False)


def converted(model: str) -> Path:
    """The folder of the converted encoder, made now if this is its first use."""
    folder = Path(os.path.expanduser(model))  # noqa: PTH111 - pathlib raises on an unknown user
    if (folder / CARD).exists():
        return folder.resolve()
    if folder.is_dir():
        source, version = str(folder.resolve()), _stamp(folder)
    elif folder.is_absolute() or folder.exists() or model.startswith((".", "~")):
        raise EncoderError(f"router_model: {model} is not a folder; name one, or a model on the hub as owner/name")
    else:
        source, version = model, ""
    key = hashlib.sha256(repr((_CONVERSION, source, version)).encode()).hexdigest()[:12]
    label = re.sub(r"[^\w-]", "-", Path(source).name)[:60]
    target = cache_dir() / "encoders" / f"{label}-{key}"
    if not (target / CARD).exists():
        _convert_in_child(source, target)
    return target


def _stamp(folder: Path) -> str:
    """Changes when the model in the folder does."""
    files = sorted(path for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file())
    return repr([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def _convert_in_child(source: str, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EncoderError(f"cannot write the encoder cache ({error}); set REACH_CACHE_DIR to a folder") from error
    # Not multiprocessing, which would run the user's script again where it has no __main__ guard.
    child = subprocess.run(
        [sys.executable, "-P", "-m", "agent_reach.embedding.convert", source, str(target)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        env=os.environ | _child_environment(),
        check=False,
    )
    if child.returncode:
        cause = child.stdout.decode(errors="replace").strip().rstrip(".")
        cause = cause or f"its conversion stopped with code {child.returncode}; it needs about 1 GB of free memory"
        raise EncoderError(f"cannot prepare the encoder {source}: {cause}.")


def _child_environment() -> dict[str, str]:
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    }
