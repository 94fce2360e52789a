import asyncio
import secrets
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from agent_reach.embedding.cache import cache_dir

TRYING = """
import os, socket, subprocess, threading, resource
def attempt(action):
    try:
        action()
        print('done')
    except (OSError, RuntimeError, ValueError, MemoryError):
        print('refused')
"""


def trying(*actions):
    return TRYING + "\n".join(f"attempt(lambda: {action})" for action in actions)


async def test_the_code_reaches_no_listener_variable_or_file_of_ours(coder, project, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-token")
    monkeypatch.setenv("REACH_CACHE_DIR", str(cache_dir()))
    monkeypatch.setenv("HOME", str(tmp_path))
    for file in (files := [project / "notes.txt", tmp_path / "at-home.txt"]):
        file.write_text("private")
    bench = await coder()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = trying(
            "open('own.csv', 'w')",
            f"socket.create_connection({listener.getsockname()}, 2)",
            *(f"open({str(file)!r})" for file in files),
            f"os.listdir({str(project / '.reach')!r})",
        )
        answer = await bench.answer(script + "\nprint(os.environ.get('SHOP_TOKEN')); os.remove('own.csv')")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert answer.split() == ["done", *["refused"] * 4, "None"]


async def test_a_project_within_a_folder_that_is_shown_stays_hidden(coder, project, tmp_path):
    (tmp_path / "beside.txt").write_text("shown")
    (project / "notes.txt").write_text("private")
    bench = await coder(fonts=[str(tmp_path)])
    script = trying("open('/share/fonts/0/beside.txt')", "open('/share/fonts/0/project/notes.txt')")
    assert (await bench.answer(script)).split() == ["done", "refused"]


async def test_memory_disk_and_processes_are_limited_and_nothing_lasts(coder):
    bench = await coder(limits={"disk_mb": 4})
    script = trying(
        "bytes(100 << 20)",
        "open('/tmp/kept', 'wb').write(bytes(3 << 20))",
        "open('/tmp/more', 'wb').write(bytes(3 << 20))",
        "bytes(1100 << 20)",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "os.fork() or os._exit(0)",
        "threading.Thread(target=int).start()",
        "os.memfd_create('m') if hasattr(os, 'memfd_create') else int('')",
        *(f"open('{folder}/made-by-a-test', 'w')" for folder in ("", "/cache", "/packages/0")),
    )
    assert (await bench.answer(script)).split() == ["done"] * 2 + ["refused"] * 9
    assert await bench.answer(trying("open('/tmp/kept')")) == "refused"


async def test_long_output_is_cut_and_a_flood_is_stopped(coder):
    bench = await coder(limits={"output_chars": 100})
    result = await bench.run("while True: print('x' * 999)", "print('y' * 500)")
    assert "stopped for printing" in bench.model.prompts[1].messages[-1].content
    assert result.final_answer.startswith("y" * 100 + "\nWarning: the output was too long")


async def test_only_real_pictures_and_plain_tables_come_out(coder, tmp_path):
    (tmp_path / "ours.csv").write_text("a\nprivate\n")
    script = f"""
import os
os.symlink({str(tmp_path / "ours.csv")!r}, 'link.csv'); os.mkfifo('pipe.png'); os.mkdir('folder.csv')
open('fake.png', 'wb').write(b'\\x89PNG\\r\\n\\x1a\\n<html>')
open('page.html', 'w').write('<p>')
pd.DataFrame({{'id': ['007'], 'note': ['=1+1'], 'n': [-2]}}).to_csv('my table.csv', index=False)"""
    bench = await coder()
    result = await bench.run(script)
    (file,) = result.files
    assert (file.name, file.media_type) == ("my_table.csv", "text/csv")
    assert (await bench.center.file(file.file_id)).decode("utf-8-sig").split()[1] == '"007","\'=1+1","-2"'
    warning = result.final_answer.splitlines()[-1]
    assert all(name in warning for name in ("link.csv", "pipe.png", "folder.csv", "fake.png", "page.html"))


def running(name):
    for file in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            if file.read_text().strip() == name and ") Z " not in file.with_name("stat").read_text():
                return True
    return False


async def until(condition):
    async with asyncio.timeout(100):
        while not condition():
            await asyncio.sleep(0.05)


def sleeper(name):
    """It names its process, leaves its process group and ignores a polite signal."""
    return f"""
import ctypes, os, signal, time
os.setsid(); signal.signal(signal.SIGTERM, signal.SIG_IGN); ctypes.CDLL(None).prctl(15, b'{name}')
time.sleep(600)"""


async def test_nothing_is_left_running_after_the_time_limit(coder):
    bench, name = await coder(limits={"time_s": 3}, repairs=0), f"job{secrets.token_hex(4)}"
    result = await bench.run(sleeper(name))
    assert "time limit of 3 s" in result.final_answer
    assert not running(name)


async def test_nothing_is_left_running_after_a_cancellation(coder):
    bench, name = await coder(limits={"time_s": 600}), f"job{secrets.token_hex(4)}"
    asking = asyncio.create_task(bench.run(sleeper(name)))
    await until(lambda: running(name) or asking.done())
    assert not asking.done()
    await bench.center.close()
    await until(lambda: not running(name))
    await asyncio.gather(asking, return_exceptions=True)


@pytest.mark.parametrize("installed", [False, True], ids=["no bwrap", "no user namespaces"])
async def test_where_no_sandbox_works_it_refuses_and_says_what_to_install(coder, tmp_path, monkeypatch, installed):
    (programs := tmp_path / "bin").mkdir()
    if installed:
        refusal = "bwrap: No permissions to create new namespace"
        (programs / "bwrap").write_text(f"#!{shutil.which('sh')}\necho '{refusal}' >&2; exit 1\n")
        (programs / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    bench = await coder()
    result = await bench.run(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert result.status == "failed"
    assert "apt install bubblewrap" in result.final_answer
    assert ("user namespaces" in result.final_answer) == installed
    assert not bench.model.prompts
    assert not (tmp_path / "ran").exists()
    assert any("apt install bubblewrap" in finding.message for finding in await bench.center.examine())


async def test_a_plan_cannot_run_code_of_its_own(coder):
    step = {"step_id": 1, "skill": "run_python", "params": {"job": "1", "code": "print(1)"}}
    result = await (await coder()).center.run({"goal": "run it", "steps": [step]})
    assert "no such job" in result.final_answer
