"""A model as one ONNX file: a language model's step, or the whole of a classifier or tagger."""

import base64
import json
import logging
import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nextword.commands.codec_zip import is_codec, zipped_codec
from nextword.commands.sequence_export import WholeText
from nextword.corpus.text.exported import rows_of
from nextword.inference.api import Model
from nextword.inference.at_work import ModelAtWork
from nextword.inference.labellers_at_work import Labeller
from nextword.model.labellers import ClassifierNetwork
from nextword.model.network import LanguageModel
from nextword.model.recurrent import State
from nextword.project.errors import NextwordError
from nextword.project.files import write_bytes
from nextword.tasks.answering import Answerer
from nextword.tokens.vocabulary import Vocabulary

OPSET = 18
LARGEST_FILE = 2**31  # protobuf's limit


class _Step(nn.Module):
    def __init__(self, network: LanguageModel, vectors: bool) -> None:
        super().__init__()
        self.network, self.vectors = network, vectors

    def forward(self, word: Tensor, state: State) -> tuple[Tensor, State]:
        if self.vectors:
            both, state = self.network.encode(word[None], state)
            return both[0], state
        features, state = self.network(word[None], state)
        return self.network.logits(features[0]).log_softmax(1), state


def export_onnx(model: ModelAtWork, path: Path, force: bool = False, vectors: bool = False) -> Path:
    """Return the path of the code that goes with it."""
    if not find_spec("onnxscript"):
        raise NextwordError("export needs nextword's extra `onnx`: pip install onnx onnxscript")
    if path.suffix != ".onnx" or path.is_dir():
        raise NextwordError(f"{path} should name a file that ends in .onnx")
    codec = path.with_suffix(".text.zip")
    for each, is_ours in ((path, _is_export), (codec, is_codec)):
        if os.path.lexists(each) and not (force or is_ours(each)):
            raise NextwordError(
                f"{each} exists and is not an earlier export: choose another name, or add --force"
            )
    network, vocabulary = _network_of(model), model.vocabulary
    if 4 * (network.count_parameters() + network.embedding.numel()) > LARGEST_FILE:
        raise NextwordError("this model is over the 2 GB that one ONNX file can hold")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # all about torch's own insides
        is_language = isinstance(network, LanguageModel)
        graph = (
            _of_step(network, vocabulary, vectors) if is_language else _of_text(network, vocabulary)
        )
        program = torch.onnx.export(**graph, opset_version=OPSET, verbose=False)
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths in them
    program.model.metadata_props.update(
        words=json.dumps(vocabulary.words),
        opening=str(vocabulary.opening),
        rules=vocabulary.rules.model_dump_json(),
        never_offered=json.dumps(vocabulary.never_offered),
        sentencepiece=base64.b64encode(
            vocabulary.subwords.model if vocabulary.subwords else b""
        ).decode(),
    )
    if isinstance(model, Model) and model.condition:
        program.model.metadata_props["condition"] = model.condition
    if not is_language:
        program.model.metadata_props.update(
            task=model.task,
            labels=json.dumps(vocabulary.labels),
            kept_whole=json.dumps(sorted(vocabulary.kept_whole)),
            seq_len=str(network.architecture.seq_len),
        )
    write_bytes(path, program.model_proto.SerializeToString())
    write_bytes(codec, zipped_codec())
    return codec


def _network_of(model: Any) -> Any:
    if isinstance(model, Model) and model.ensemble.predictor and not model.ensemble.ngram:
        return model.ensemble.predictor.network
    if isinstance(model, Labeller) and isinstance(model.answering, Answerer):
        return model.answering.network
    if model.task == "translate":
        raise NextwordError("a translator cannot be exported: serve it with MLflow, or load it")
    raise NextwordError("only a network can be exported: name its folder in data/models/")


def _of_step(network: LanguageModel, vocabulary: Vocabulary, vectors: bool) -> dict[str, Any]:
    word = torch.full((3,), vocabulary.opening)
    return {
        "model": _Step(network, vectors).eval(),
        "args": (word, network.recurrent.zero_state(network.embed(word[None]))),
        "output_names": ["vector" if vectors else "log_probabilities", "next_state"],
        "dynamic_shapes": ({0: "rows"}, {2: "rows"}),
    }


def _of_text(network: Any, vocabulary: Vocabulary) -> dict[str, Any]:
    example = rows_of(vocabulary, ["a"] * 12, 5).values()
    return {
        "model": WholeText(network, OPSET).eval(),
        "args": tuple(map(torch.from_numpy, example)),
        "output_names": [
            "probabilities" if isinstance(network, ClassifierNetwork) else "scores",
            "vector",
        ],
        "dynamic_shapes": ({0: "steps", 1: "rows"}, {0: "rows"}, {0: "steps", 1: "rows"}),
    }


def _is_export(path: Path) -> bool:
    """A quantised copy is not one: it keeps the metadata, but has another producer."""
    import onnx
    from google.protobuf.message import DecodeError

    if not path.is_file() or path.stat().st_size > LARGEST_FILE:
        return False
    try:
        found = onnx.load(path, load_external_data=False)
    except DecodeError:
        return False
    keys = {entry.key for entry in found.metadata_props}
    return found.producer_name == "pytorch" and keys >= {"words", "opening", "rules"}
