"""A BERT checkpoint written out as an 8-bit ONNX graph, with no deep-learning framework."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from agent_reach.embedding.card import first_position

_RUNTIME = "com.microsoft"
_ROWS_AT_ONCE = 4096
_WORDS = "embeddings.word_embeddings.weight"


def is_bert(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in {"bert", "roberta", "xlm-roberta"}
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def write_graph(checkpoint: Path, config: dict[str, Any], target: Path) -> None:
    """The graph takes one unpadded text. It gives the last layer, and an early one that is closer to the wording."""
    with safe_open(checkpoint, framework="numpy") as weights:
        graph = _Graph(weights, config)
        states = [graph.embeddings()]
        for number in range(config["num_hidden_layers"]):
            states.append(graph.layer(states[-1], f"encoder.layer.{number}"))
    model = graph.model({"last_hidden_state": states[-1], "early_hidden_state": states[len(states) // 4]})
    # Weights in a file of their own are mapped, not read, so the words that are never used take no memory.
    onnx.save(model, target, save_as_external_data=True, location=f"{target.name}_data")


def _quantized(matrix: NDArray[np.float32], levels: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and the scale of each row."""
    scale = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12)[:, None] / levels
    whole = np.empty(matrix.shape, np.int8)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        whole[rows] = np.rint(matrix[rows] / scale[rows])
    return whole, scale.astype(np.float32)


class _Graph:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self._weights = weights
        self._config = config
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        names = weights.keys()
        self._prefix = next((name.removesuffix(_WORDS) for name in names if name.endswith(_WORDS)), "")
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        table, scale = _quantized(self._weight(_WORDS), 127)
        words = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scale, "input_ids"))
        places = self._weight("embeddings.position_embeddings.weight")[first_position(self._config) :]
        places = places + self._weight("embeddings.token_type_embeddings.weight")[0]
        length = self._node("Shape", "input_ids", start=1)
        places_used = self._node("Slice", places, np.zeros(1, np.int64), length)
        return self._add_and_normalize(words, places_used, "embeddings.LayerNorm")

    def layer(self, state: str, name: str) -> str:
        projections = [self._linear(state, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *projections, domain=_RUNTIME, num_heads=heads)
        attended = self._linear(attended, f"{name}.attention.output.dense")
        state = self._add_and_normalize(attended, state, f"{name}.attention.output.LayerNorm")
        inner = self._node("Gelu", self._linear(state, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._add_and_normalize(self._linear(inner, f"{name}.output.dense"), state, f"{name}.output.LayerNorm")

    def model(self, outputs: dict[str, str]) -> onnx.ModelProto:
        shape: list[int | str] = [1, "tokens", self._config["hidden_size"]]
        graph = helper.make_graph(
            [*self._nodes, *(helper.make_node("Identity", [state], [name]) for name, state in outputs.items())],
            "encoder",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, shape[:2])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)

    def _linear(self, state: str, name: str) -> str:
        # Seven bits: with eight, the products saturate on x86 processors that lack VNNI.
        matrix, scale = _quantized(self._weight(f"{name}.weight"), 63)
        bias = self._weight(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", state, matrix.T, scale.ravel(), "", bias, domain=_RUNTIME)

    def _add_and_normalize(self, state: str, residual: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self._node("LayerNormalization", self._node("Add", state, residual), scale, bias, epsilon=self._epsilon)

    def _weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._weights.get_tensor(self._prefix + name), np.float32)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name
