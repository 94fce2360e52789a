import socket
import zlib

import numpy as np
import pytest

from agent_reach import AgentNode, ReachCenter, Skill
from agent_reach.embedding.encoders import export_encoders, load_encoders
from agent_reach.errors import EncoderError
from tests.llm.server import Events, ModelServer, Raw, refuse


def vector(text, model="mock"):
    words = np.zeros(64)
    for word in text.lower().split():
        words[zlib.crc32(f"{model}{word}".encode()) % 64] += 3
    return words


def unit(text):
    return vector(text) / np.linalg.norm(vector(text))


def embed(body):
    """As DashScope: ten texts at most, strings and floats only. The rows come in reverse."""
    texts = body["input"]
    if len(texts) > 10:
        return refuse("batch size is invalid, it should not be larger than 10")
    if body.get("encoding_format") != "float" or not all(isinstance(text, str) and text for text in texts):
        return refuse("contents is neither str nor list of str")
    if max(map(len, texts)) > 500:
        return refuse("input is too large to process. increase the physical batch size", 500)
    rows = [{"index": n, "embedding": vector(text, body["model"]).tolist()} for n, text in enumerate(texts)]
    return Raw({"data": rows[::-1], "model": body["model"]})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("agent_reach.embedding.encoders._loaded", {})  # a port may be given out twice
    monkeypatch.setenv("OPENAI_API_KEY", "sk-ambient")
    monkeypatch.setenv("REACH_EMBEDDINGS_API_KEY", "sk-secret")
    with ModelServer(embed, key="sk-secret") as started:
        yield started


def test_texts_go_in_batches_that_the_server_takes_and_come_back_in_order(server):
    encoders, texts = load_encoders(f"{server.url}#mock"), [f"text {n} w{n * 7}" for n in range(11)]
    for _ in range(2):
        assert np.allclose(encoders.encode_documents(texts), list(map(unit, texts)))
    assert [len(body["input"]) for body in server.requests[1:]] == [11, 10, 1, 10, 1]


def test_an_empty_or_overlong_text_does_not_fail_its_batch(server):
    vectors = load_encoders(f"{server.url}/embeddings#mock").encode_documents(
        ["one", "", "long " * 900, "\ud83d", "two"]
    )
    assert np.allclose(vectors[[0, 4]], [unit("one"), unit("two")])
    assert vectors[2] @ unit("long") > 0.99


def test_stored_vectors_belong_to_the_model_that_made_them(server):
    one, other = load_encoders(f"{server.url}#mock"), load_encoders(f"{server.url}#org/other:v2")
    assert one.identity != other.identity
    assert not np.allclose(one.encode_cached(["an order"]), other.encode_cached(["an order"]))
    server.requests.clear()
    assert np.allclose(one.encode_cached(["an order"]), unit("an order"), atol=1e-3)
    assert not server.requests


def test_a_model_swapped_behind_the_url_is_noticed(server):
    encoders = load_encoders(f"{server.url}#mock")
    server.replies = [lambda body: embed(body | {"model": "swapped"})]
    with pytest.raises(EncoderError, match="now serves another model"):
        encoders.encode("hello")
    assert load_encoders(f"{server.url}/#mock").identity != encoders.identity


def test_a_rate_limit_is_waited_out(server):
    server.replies = [refuse("slow down", 429), embed]
    assert np.allclose(load_encoders(f"{server.url}#mock").encode("hello"), unit("hello"))


@pytest.mark.parametrize(
    ("tail", "reply", "cause"),
    [
        ("/v1", embed, "names no model"),
        ("#mock", embed, "usually ends in /v1"),
        ("/v1#mock", refuse("Incorrect API key provided: sk-secret", 401), "set REACH_EMBEDDINGS_API_KEY"),
        ("/v1#mock", refuse('model "mock" not found', 404), "has no model 'mock'"),
        ("/v1#mock", Raw("<html>\n</html>"), "a web page"),
        ("/v1#mock", Raw({"data": []}), "one finite vector for each text"),
        ("/v1#mock", Raw({"data": [{"embedding": [None, 1]}]}), "one finite vector for each text"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(server, tail, reply, cause):
    server.replies = [reply]
    with pytest.raises(EncoderError, match=rf"\A.*{cause}.*\Z") as caught:
        load_encoders(server.origin + tail)
    assert "sk-secret" not in str(caught.value)


def test_a_server_that_never_finishes_is_given_up_on(server, monkeypatch):
    monkeypatch.setenv("REACH_EMBEDDINGS_TIMEOUT", "0.2")
    server.replies = [Events([], hang=True)]
    with pytest.raises(EncoderError, match="did not answer in time"):
        load_encoders(f"{server.url}#mock")


def test_a_url_cannot_be_exported(server, tmp_path):
    with pytest.raises(EncoderError, match="cannot be exported"):
        export_encoders(f"{server.url}#mock", tmp_path / "out")


def forecaster(router_model):
    async def handler(context, payload):
        return {"answer": "sunny"}

    center = ReachCenter(router_model=router_model)
    examples = ["what is the weather today", "will it rain tomorrow", "weather forecast please"]
    skills = [Skill(name="weather", description="tell the weather forecast", examples=examples, effect="read")]
    return center, AgentNode(agent_id="forecaster", handler=handler, skills=skills)


async def test_a_request_says_that_the_encoder_is_down_and_works_once_it_is_back(server):
    center, agent = forecaster(f"{server.url}#mock")
    async with center:
        await center.register(agent)
        assert (await center.route("what is the weather today")).status == "done"
        server.replies = [refuse("the GPU is gone", 500)]
        down = await center.route("what is the weather forecast")
        assert down.status == "failed"
        assert "the GPU is gone" in down.final_answer
        server.replies = [embed]
        assert (await center.route("what is the weather forecast")).status == "done"


async def test_a_request_says_that_the_encoder_was_never_reached():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        center, agent = forecaster(f"http://127.0.0.1:{closed.getsockname()[1]}/v1#mock")
        async with center:
            await center.register(agent)
            result = await center.route("what is the weather today")
    assert result.status == "failed"
    assert "the connection was refused" in result.final_answer
