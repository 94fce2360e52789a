"""Downloads the files of a model that its conversion needs."""

import os
import sys
from pathlib import Path, PurePosixPath

from agent_reach.embedding.bert import is_bert
from agent_reach.embedding.card import TOKENIZER, read_config
from agent_reach.errors import EncoderError

CHECKPOINT = "model.safetensors"
OWN_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")

_CONFIGS = {
    TOKENIZER,
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
}
_FIRST_ANSWER_S = 10.0


def download(name: str, folder: Path) -> None:
    import httpx2
    from huggingface_hub import constants, errors

    try:
        _download(name, folder)
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise EncoderError(
            f"it is neither a folder nor a model that {constants.ENDPOINT} (HF_ENDPOINT) offers; "
            "check the spelling of router_model, and set HF_TOKEN if the model is private"
        ) from error
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise EncoderError(
            f"the download from {constants.ENDPOINT} failed ({cause}). Set HF_ENDPOINT to a mirror that you can reach. "
            "Or run `reach encoder export DIR` on a machine that is online, copy DIR here, and set REACH_ROUTER_MODEL "
            "to it"
        ) from error


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import HfApi, hf_hub_download

    # The hub's client retries for minutes. One short question first tells a dead hub from a slow download.
    patience = float(os.environ.get("REACH_HUB_TIMEOUT") or _FIRST_ANSWER_S)
    model = HfApi().model_info(name, timeout=patience)
    files = [sibling.rfilename for sibling in model.siblings or ()]
    print(f"Downloading the text encoder {name}. This happens once.", file=sys.stderr)
    for file in files:
        if file in _CONFIGS or PurePosixPath(file).match("*_Pooling/config.json"):
            hf_hub_download(name, file, revision=model.sha, local_dir=folder)
    for file in choose_weights(folder, files):
        hf_hub_download(name, file, revision=model.sha, local_dir=folder)


def choose_weights(folder: Path, files: list[str]) -> list[str]:
    """The checkpoint if we can convert it, else the model's own ONNX graph followed by its data."""
    if TOKENIZER not in files:
        raise EncoderError(f"it has no {TOKENIZER}; name a sentence-transformers model or an exported encoder")
    if CHECKPOINT in files and is_bert(read_config(folder, "config.json")):
        return [CHECKPOINT]
    for graph in OWN_GRAPHS:
        if graph in files:
            return [file for file in (graph, f"{graph}_data", f"{graph}.data") if file in files]
    raise EncoderError(
        f"it has neither a BERT or RoBERTa {CHECKPOINT} nor onnx/model.onnx; export it to ONNX, or choose another model"
    )
