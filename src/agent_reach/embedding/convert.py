"""The child process that downloads and converts an encoder: `python -m agent_reach.embedding.convert SOURCE TARGET`.

Conversion takes more memory than serving ever does, and a process gives it all back. A failure is explained on stdout.
"""

import hashlib
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from agent_reach.embedding import hub
from agent_reach.embedding.bert import write_graph
from agent_reach.embedding.card import CARD, GRAPH, TOKENIZER, Card, read_config, read_usage
from agent_reach.embedding.encoder import Encoder


def convert_once(source: str, target: Path) -> None:
    """`target` appears whole or not at all. The lock dies with its holder, whose leavings the next one clears."""
    target.parent.mkdir(parents=True, exist_ok=True)
    work = target.with_name(f"{target.name}.partial")
    with FileLock(target.with_name(f"{target.name}.lock")):
        if (target / CARD).exists():
            return
        for leftover in (work, target):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            (work / "converted").mkdir(parents=True)
            folder = Path(source)
            if not folder.is_absolute():
                folder = work / "download"
                hub.download(source, folder)
            _convert(folder, work / "converted", Path(source).name)
            (work / "converted").rename(target)
        finally:
            shutil.rmtree(work, ignore_errors=True)


def _convert(folder: Path, target: Path, name: str) -> None:
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]
    weights, *data = hub.choose_weights(folder, files)
    usage = read_usage(folder)
    if weights == hub.CHECKPOINT:
        write_graph(folder / weights, read_config(folder, "config.json"), target / GRAPH)
    else:
        shutil.copyfile(folder / weights, target / GRAPH)
        for file in data:
            shutil.copyfile(folder / file, target / Path(file).name)
    shutil.copyfile(folder / TOKENIZER, target / TOKENIZER)
    digest = hashlib.sha256(usage.model_dump_json().encode())
    for path in sorted(target.iterdir()):
        # onnx creates its data file for the owner alone, and a server may run as another user.
        shutil.copymode(target / TOKENIZER, path)
        with path.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    card = Card(source=name, digest=digest.hexdigest()[:16], usage=usage)
    (target / CARD).write_text(card.model_dump_json(indent=2), encoding="utf-8")
    Encoder(target).encode("a")  # What does not run is not cached.


if __name__ == "__main__":
    try:
        convert_once(sys.argv[1], Path(sys.argv[2]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        sys.stdout.buffer.write((str(error) or repr(error)).encode(errors="replace"))
        sys.exit(1)
