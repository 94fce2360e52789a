import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from agent_reach.embedding.encoders import export_encoders, load_encoders
from agent_reach.errors import EncoderError


def reference(folder, tokens, first_position):
    """BERT's last layer, in plain floating point."""
    weights = load_file(folder / "model.safetensors")
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][[vocabulary[token] for token in tokens]]
    x = x + weights["embeddings.position_embeddings.weight"][first_position:][: len(tokens)]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(4)):
        q, k, v = (
            linear(x, f"{layer}.attention.self.{part}").reshape(len(x), 4, -1).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attended = (softmax(q @ k.swapaxes(1, 2) / np.sqrt(q.shape[-1]), -1) @ v).swapaxes(0, 1).reshape(x.shape)
        x = norm(x + linear(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = linear(x, f"{layer}.intermediate.dense")
        x = norm(x + linear(inner * (1 + erf(inner / np.sqrt(2))) / 2, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.mark.parametrize(
    ("options", "first_position", "pool"),
    [
        ({}, 0, lambda states: states.mean(0)),
        ({"pooling": "cls_token"}, 0, lambda states: states[0]),
        ({"pooling": "max_tokens", "model_type": "xlm-roberta"}, 2, lambda states: states.max(0)),
    ],
)
def test_the_converted_graph_computes_what_the_model_does(model, options, first_position, pool):
    folder = model(**options)
    expected = pool(reference(folder, ["[CLS]", "h", "##i", "y", "##o", "##u", "[SEP]"], first_position))
    assert load_encoders(str(folder)).encode_multilingual("hi you") @ expected / np.linalg.norm(expected) > 0.998


def test_a_models_own_length_and_prefixes_are_used(model):
    encoders = load_encoders(str(model(length=6, prompts={"query": "q ", "passage": "p "})))
    plain = load_encoders(str(model("plain")))
    assert np.array_equal(encoders.encode("a b c d e f"), plain.encode("q a b c"))
    assert np.array_equal(encoders.encode("a", document=True), plain.encode("p a"))


def test_a_model_of_another_architecture_runs_from_its_own_onnx_file(model, tmp_path):
    bert = load_encoders(str(model()))
    other = model("other", model_type="novel")
    with pytest.raises(EncoderError, match="export it to ONNX"):
        load_encoders(str(other))
    shutil.copytree(bert.multilingual.folder, other / "onnx")
    assert np.array_equal(load_encoders(str(other)).encode("hello"), bert.encode("hello"))


def test_unsupported_pooling_is_refused_not_replaced(model):
    with pytest.raises(EncoderError, match="pooling 'weightedmean_tokens' is not supported"):
        load_encoders(str(model(pooling="weightedmean_tokens")))


def test_any_text_gives_the_same_finite_vector_from_any_thread(model):
    folder = str(model())
    texts = ["", " ", "订单", "🙂", "\ud83d", "a\0b", "word " * 5000] * 4
    with ThreadPoolExecutor(4) as pool:
        encoders, again = pool.map(load_encoders, [folder, folder])
        vectors = np.array(list(pool.map(encoders.encode, texts)))
    assert again is encoders
    assert np.isfinite(vectors).all()
    assert np.array_equal(vectors, [encoders.encode(text) for text in texts])


def test_vectors_are_cached_by_encoder_and_text(model, monkeypatch):
    one, other = load_encoders(str(model())), load_encoders(str(model("other", seed=1)))
    first = one.encode_cached(["ab", "cd", "ab"])
    assert np.allclose(first, [one.encode(text) for text in ("ab", "cd", "ab")], atol=1e-3)
    assert not np.allclose(other.encode_cached(["ab"]), first[0], atol=0.01)

    encoder = one.multilingual
    encoded, encode = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda text, **options: encoded.append(text) or encode(text, **options))
    assert np.array_equal(one.encode_cached(["cd", "ef"])[0], first[1])
    assert encoded == ["ef"]


def test_an_export_works_alone_with_its_english_encoder(model, tmp_path, cache, monkeypatch):
    pair = export_encoders(str(model()), tmp_path / "pair")
    export_encoders(str(model("second", seed=1)), pair / "english")
    original = load_encoders(str(pair))
    monkeypatch.setenv("REACH_ROUTER_MODEL", str(export_encoders(str(pair), tmp_path / "exported")))
    shutil.rmtree(cache)

    exported = load_encoders(None)
    assert exported is not original
    assert exported.identity == original.identity
    assert np.array_equal(exported.encode("hello"), original.encode("hello"))
    assert exported.encode("hello")[exported.views.english].any()
    assert not exported.encode("订单")[exported.views.english].any()


def test_an_export_overwrites_nothing(model):
    folder = model()
    with pytest.raises(EncoderError, match="already exists"):
        export_encoders(str(folder), folder)


def test_a_damaged_export_says_what_to_do(model, tmp_path):
    exported = export_encoders(str(model()), tmp_path / "exported")
    (exported / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(EncoderError, match="export and copy it again"):
        load_encoders(str(exported))
