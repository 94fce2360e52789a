"""A tiny generated BERT, and a hub on loopback that serves it."""

import hashlib
import json
import os
import string
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save_file

WIDTH, LAYERS, HEADS, POSITIONS = 32, 4, 4, 40
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase, *(f"##{c}" for c in string.ascii_lowercase), *"订单"]


def tiny_weights(seed):
    random = np.random.default_rng(seed)
    tables = {"word": len(VOCABULARY), "position": POSITIONS, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": random.normal(size=(n, WIDTH)) for name, n in tables.items()}
    norms = ["embeddings.LayerNorm"]
    for number in range(LAYERS):
        layer = f"encoder.layer.{number}"
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
        shapes = {f"attention.{part}": (WIDTH, WIDTH) for part in ("self.query", "self.key", "self.value")}
        shapes["attention.output.dense"] = (WIDTH, WIDTH)
        shapes |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
        for name, shape in shapes.items():
            weights[f"{layer}.{name}.weight"] = random.normal(scale=0.15, size=shape)
            weights[f"{layer}.{name}.bias"] = random.normal(scale=0.1, size=shape[0])
    for name in norms:
        weights[f"{name}.weight"] = random.normal(1, 0.1, WIDTH)
        weights[f"{name}.bias"] = random.normal(0, 0.1, WIDTH)
    return {name: value.astype(np.float32) for name, value in weights.items()}


def write_model(folder, *, seed=0, pooling="mean_tokens", length=32, prompts=None, model_type="bert"):
    vocabulary = {token: number for number, token in enumerate(VOCABULARY)}
    files = {
        "config.json": {
            "model_type": model_type,
            "hidden_size": WIDTH,
            "num_hidden_layers": LAYERS,
            "num_attention_heads": HEADS,
            "max_position_embeddings": POSITIONS,
        },
        "modules.json": [
            {"path": "", "type": "sentence_transformers.models.Transformer"},
            {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
        ],
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
        "sentence_bert_config.json": {"max_seq_length": length},
        "config_sentence_transformers.json": {"prompts": prompts or {}},
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
                "vocab": vocabulary,
            },
        },
    }
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    save_file(tiny_weights(seed), folder / "model.safetensors")
    return folder


class Hub(ThreadingHTTPServer):
    """Serves `folder` as the model `tiny/bert`. While `stall` is set, the weights stop halfway."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), HubRequest)
        self.files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.stall = False
        self.stalled = threading.Event()
        self.released = threading.Event()


class HubRequest(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path, commit = self.server, self.path.partition("?")[0], "a" * 40
        hub.requests.append((self.command, path))
        if path == "/api/models/tiny/bert":
            listing = {"id": "tiny/bert", "sha": commit, "siblings": [{"rfilename": name} for name in hub.files]}
            body = json.dumps(listing).encode()
        else:
            body = hub.files.get(path.removeprefix(f"/tiny/bert/resolve/{commit}/"))
        self.send_response(404 if body is None else 200)
        if body is None:
            self.send_header("X-Error-Code", "RepoNotFound")
            body = b""
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        if self.command == "HEAD":
            return
        if hub.stall and path.endswith(".safetensors"):
            self.wfile.write(body[: len(body) // 2])
            hub.stalled.set()
            hub.released.wait(60)
        else:
            self.wfile.write(body)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REACH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ("REACH_ROUTER_MODEL", "HF_HUB_OFFLINE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "cache"


@pytest.fixture
def model(tmp_path):
    return lambda name="model", **options: write_model(tmp_path / name, **options)


@pytest.fixture
def hub(model, monkeypatch):
    with Hub(model("served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def start(tmp_path):
    """Starts a user's script, with no __main__ guard, that prints a vector and the heavy modules it imported."""
    script = tmp_path / "script.py"
    script.write_text(
        "import json, sys\n"
        "from agent_reach.embedding.encoders import load_encoders\n"
        "vector = load_encoders('tiny/bert').encode('hello').tolist()\n"
        "print(json.dumps([vector, sorted({'onnx', 'huggingface_hub'} & set(sys.modules))]))\n"
    )
    started = []

    def run(stderr=subprocess.PIPE):
        command = [sys.executable, script]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True))
        return started[-1]

    yield run
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, 9)
            process.communicate()
