"""The .proto files: their style, their promise to other languages' nodes, and the code generated from them."""

import shutil
import subprocess
import sys
from typing import get_args

import pytest
from pydantic import BaseModel

from agent_reach.contracts import frames
from agent_reach.wire.v1 import frames_pb2
from drills.servers.process import NotInstalledError, program
from tests.node.wire import ROOT


@pytest.fixture
def buf(tmp_path, monkeypatch):
    monkeypatch.setenv("BUF_CACHE_DIR", str(tmp_path / "cache"))
    try:
        path = program("buf")
    except NotInstalledError as error:
        pytest.skip(str(error))

    def run(*arguments, folder=ROOT / "proto"):
        done = subprocess.run([path, *arguments], cwd=folder, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stdout + done.stderr

    return run


def changed(tmp_path, old, new):
    folder = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    file = folder / "agent_reach/wire/v1/envelope.proto"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    return folder


def stale(proto, tmp_path):
    (fresh := tmp_path / "fresh").mkdir()
    subprocess.run([sys.executable, proto / "generate.py", fresh], check=True, timeout=120)
    made, kept = (
        {
            path.name: path.read_text()
            for path in (folder / "agent_reach/wire").rglob("*_pb2.py*")
            if path.suffix != ".pyc"
        }
        for folder in (fresh, ROOT / "src")
    )
    return sorted(name for name in made | kept if made.get(name) != kept.get(name))


def test_the_files_pass_bufs_standard_lint(buf):
    assert buf("lint") == (0, "")


def test_lint_refuses_an_enum_whose_zero_means_something(buf, tmp_path):
    code, said = buf("lint", folder=changed(tmp_path, "STATUS_UNSPECIFIED", "STATUS_FINE"))
    assert code != 0
    assert "_UNSPECIFIED" in said


def test_nothing_breaks_the_published_baseline(buf):
    assert buf("breaking", "--against", "baseline.binpb") == (0, "")


def test_the_baseline_covers_all_that_is_published(buf):
    """If not, run `buf build --exclude-source-info -o baseline.binpb` in proto/, once the test above passes."""
    assert buf("breaking", "baseline.binpb", "--against", ".") == (0, "")


@pytest.mark.parametrize("instead", ["", "string ttl = 10;", "double ttl = 99;"])
def test_a_field_that_is_removed_retyped_or_renumbered_breaks_it(buf, tmp_path, instead):
    code, said = buf("breaking", "--against", "baseline.binpb", folder=changed(tmp_path, "double ttl = 10;", instead))
    assert code != 0
    assert '"ttl"' in said


def test_the_generated_code_is_current(tmp_path):
    assert stale(ROOT / "proto", tmp_path) == [], "run `python proto/generate.py`"


def test_a_change_that_was_not_generated_is_noticed(tmp_path):
    proto = changed(tmp_path, "double ttl = 10;", "double ttl = 10; bool urgent = 99;")
    assert stale(proto, tmp_path) == ["envelope_pb2.py", "envelope_pb2.pyi"]


def parts_of(annotation):
    yield annotation
    for inner in get_args(annotation):
        yield from parts_of(inner)


def models_in(annotation):
    for part in parts_of(annotation):
        if isinstance(part, type) and issubclass(part, BaseModel):
            yield part
            for field in part.model_fields.values():
                yield from models_in(field.annotation)


@pytest.mark.parametrize(
    "model", sorted(set(models_in(frames.NodeFrame | frames.ServerFrame)), key=repr), ids=lambda model: model.__name__
)
def test_each_model_has_a_message_with_its_fields_and_its_choices(model):
    message = frames_pb2.DESCRIPTOR.pool.FindMessageTypeByName(f"agent_reach.wire.v1.{model.__name__}")
    in_wrapper = {"type", "protocol_version"} if "type" in model.model_fields else set()
    fields = {name: field for name, field in model.model_fields.items() if not field.exclude and name not in in_wrapper}
    assert set(message.fields_by_name) == set(fields)
    for name, field in fields.items():
        if enum := message.fields_by_name[name].enum_type:
            prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
            words = {part for part in parts_of(field.annotation) if isinstance(part, str)}
            assert {value.name for value in enum.values[1:]} == {prefix + word.upper() for word in words}
