"""`python proto/generate.py [FOLDER]` compiles every .proto file here into `src`, or into FOLDER."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def generate(folder: Path) -> None:
    sources = sorted(path.relative_to(HERE).as_posix() for path in HERE.rglob("*.proto"))
    outputs = [f"--python_out={folder}", f"--mypy_out=quiet:{folder}"]
    plugins = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *sources]
    subprocess.run(command, cwd=HERE, env=os.environ | plugins, check=True)


if __name__ == "__main__":
    generate(Path(sys.argv[1]).resolve() if sys.argv[1:] else HERE.parent / "src")
