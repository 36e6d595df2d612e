"""A model as one ONNX file: a step of the network, with the state going in and coming out."""

import base64
import json
import logging
import os
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from nextword.commands.codec_zip import is_codec, zipped_codec
from nextword.inference.api import Model
from nextword.model.network import LanguageModel
from nextword.model.recurrent import State
from nextword.project.errors import NextwordError
from nextword.project.files import write_bytes

OPSET = 18
LARGEST_FILE = 2**31  # protobuf's limit


class _Step(nn.Module):
    def __init__(self, network: LanguageModel) -> None:
        super().__init__()
        self.network = network

    def forward(self, word: Tensor, state: State) -> tuple[Tensor, State]:
        features, state = self.network(word[None], state)
        return self.network.logits(features[0]).log_softmax(1), state


def export_onnx(model: Model, path: Path, force: bool = False) -> Path:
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
    if model.ensemble.ngram or not model.ensemble.predictor:
        raise NextwordError("only a network can be exported: name its folder in data/models/")
    network, vocabulary = model.ensemble.predictor.network, model.vocabulary
    if 4 * (network.count_parameters() + network.embedding.numel()) > LARGEST_FILE:
        raise NextwordError("this model is over the 2 GB that one ONNX file can hold")
    word = torch.full((3,), vocabulary.opening)
    example = word, network.recurrent.zero_state(network.embed(word[None]))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # all about torch's own insides
        program = torch.onnx.export(
            _Step(network).eval(),
            example,
            output_names=["log_probabilities", "next_state"],
            dynamic_shapes=({0: "rows"}, {2: "rows"}),
            opset_version=OPSET,
            verbose=False,
        )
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
    write_bytes(path, program.model_proto.SerializeToString())
    write_bytes(codec, zipped_codec())
    return codec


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
