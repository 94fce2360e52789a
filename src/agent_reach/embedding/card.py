"""A converted encoder's folder, and the card in it that says how the encoder is used."""

import json
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import Field

from agent_reach.contracts.model import Model
from agent_reach.errors import EncoderError

CARD = "encoder.json"
GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"

Pooling = Literal["mean", "cls", "max", "lasttoken"]

_POOLING_FLAGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
_LONGEST = 512


class Usage(Model):
    pooling: Pooling = "mean"
    max_tokens: int = Field(gt=2)
    lower_case: bool = False
    query_prefix: str = ""
    document_prefix: str = ""


class Card(Model):
    format: Literal[1] = 1
    source: str
    digest: str
    """Of the weights, the tokenizer and the usage: equal digests give equal vectors."""
    usage: Usage


def read_config(folder: Path, name: str) -> Any:
    """A JSON file that a model may leave out."""
    path = folder / name
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise EncoderError(f"{name} is not valid JSON ({error}); copy or download the model again") from error


def read_usage(folder: Path) -> Usage:
    """How a sentence-transformers folder says its model is used. A bare transformer gets mean pooling."""
    sentence = read_config(folder, "sentence_bert_config.json")
    prompts = read_config(folder, "config_sentence_transformers.json").get("prompts") or {}
    length = sentence.get("max_seq_length") or read_config(folder, "tokenizer_config.json").get("model_max_length")
    return Usage.model_validate(
        {
            "pooling": _pooling(folder),
            "max_tokens": min(length or _LONGEST, _LONGEST, _positions(read_config(folder, "config.json"))),
            "lower_case": sentence.get("do_lower_case", False),
            "query_prefix": prompts.get("query", ""),
            "document_prefix": prompts.get("document") or prompts.get("passage", ""),
        }
    )


def first_position(config: dict[str, Any]) -> int:
    """Models that descend from RoBERTa count positions from after their padding token."""
    return int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in {"roberta", "xlm-roberta"} else 0


def _positions(config: dict[str, Any]) -> int:
    return int(config.get("max_position_embeddings", _LONGEST)) - first_position(config)


def _pooling(folder: Path) -> str:
    config = {}
    for module in read_config(folder, "modules.json"):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            config = read_config(folder, f"{module['path']}/config.json")
        elif kind not in {"Transformer", "Normalize"}:
            raise EncoderError(f"modules.json: a {kind} module is not supported; choose a model without one")
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode = config.get("pooling_mode") or "+".join(_POOLING_FLAGS.get(flag, flag) for flag in flags) or "mean"
    if mode not in get_args(Pooling):
        raise EncoderError(f"pooling {mode!r} is not supported; use one of {', '.join(get_args(Pooling))}")
    return str(mode)
