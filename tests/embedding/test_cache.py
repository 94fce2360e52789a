import json
import os
import pty
import signal
import socket
import termios

import pytest

from agent_reach.embedding.encoders import load_encoders
from agent_reach.errors import EncoderError


def finish(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return json.loads(out)


def downloads(hub):
    return sum(method == "GET" and path.endswith(".safetensors") for method, path in hub.requests)


def test_processes_that_start_together_download_once_and_a_later_one_needs_no_hub(hub, start):
    first, second = start(), start()
    vector, _ = finish(first)
    assert finish(second)[0] == vector
    assert downloads(hub) == 1
    assert all("tiny/bert" in path for _, path in hub.requests)

    hub.requests.clear()
    assert finish(start()) == [vector, []]
    assert hub.requests == []


def test_a_killed_download_leaves_nothing_that_the_next_start_trips_on(hub, start, cache):
    hub.stall = True
    process = start()
    assert hub.stalled.wait(60)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not list(cache.rglob("encoder.json"))

    hub.stall = False
    finish(start())
    assert not list(cache.rglob("*.partial"))
    assert not list(cache.rglob("*.safetensors"))


def test_a_connection_cut_halfway_still_gives_the_same_encoder(hub, start, model):
    hub.stall = True
    process = start()
    assert hub.stalled.wait(60)
    hub.stall = False
    hub.released.set()
    assert finish(process)[0] == load_encoders(str(model())).encode("hello").tolist()


def test_a_terminal_shows_the_progress_on_stderr(hub, start):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    finish(start(stderr=terminal))
    shown = b""
    os.write(terminal, b"<end>")
    while b"<end>" not in shown:
        shown += os.read(screen, 65536)
    os.close(terminal)
    os.close(screen)
    assert b"model.safetensors" in shown
    assert b"100%" in shown


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "never answers"])
def test_an_unreachable_hub_names_both_ways_out(monkeypatch, listens):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{dead.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "100000")
        monkeypatch.setenv("REACH_HUB_TIMEOUT", "0.2")
        with pytest.raises(EncoderError, match=r"127\.0\.0\.1.*HF_ENDPOINT.*reach encoder export DIR"):
            load_encoders("tiny/bert")


def test_an_unknown_model_is_not_blamed_on_the_network(hub):
    with pytest.raises(EncoderError, match=r"tiny/brt.*check the spelling"):
        load_encoders("tiny/brt")


def test_a_missing_folder_and_a_url_are_refused_without_asking_the_hub(hub, tmp_path):
    with pytest.raises(EncoderError, match="is not a folder"):
        load_encoders(str(tmp_path / "absent"))
    with pytest.raises(EncoderError, match="the URL names no model"):
        load_encoders(f"{hub.url}/v1/embeddings")
    assert hub.requests == []


def test_a_folder_whose_model_changed_is_converted_again(model):
    before = load_encoders(str(model(seed=1)))
    assert load_encoders(str(model(seed=2))).identity != before.identity


def test_a_cache_that_cannot_be_written_names_its_variable(model, cache):
    cache.write_text("a file in the way")
    with pytest.raises(EncoderError, match="REACH_CACHE_DIR"):
        load_encoders(str(model()))
