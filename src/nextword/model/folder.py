"""A trained model on disk: one folder that loads alone, on any device, with no pickle."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from nextword.model.encoder import Architecture
from nextword.model.labellers import ClassifierNetwork, TaggerNetwork
from nextword.model.network import LanguageModel
from nextword.model.translator import TranslatorNetwork
from nextword.project.files import atomic, digest
from nextword.project.formats import MODEL
from nextword.tokens.ancestry import Ancestor, read_ancestry, write_ancestry
from nextword.tokens.vocabulary import Vocabulary

NETWORKS = {
    "language": LanguageModel,
    "classify": ClassifierNetwork,
    "tag": TaggerNetwork,
    "translate": TranslatorNetwork,
}


@dataclass(frozen=True)
class TrainedModel:
    network: Any  # of the class that the task makes
    vocabulary: Vocabulary
    task: str = "language"
    ancestry: tuple[Ancestor, ...] = ()  # the parent first


def save_model(model: TrainedModel, folder: Path) -> None:
    # Copies, because cuDNN keeps a layer's weights in one block and safetensors refuses that.
    weights = {name: value.cpu().clone() for name, value in model.network.state_dict().items()}
    with atomic(folder) as scratch:
        scratch.mkdir()
        (scratch / "weights.safetensors").write_bytes(safetensors.torch.save(weights))
        model.vocabulary.save(scratch)
        shape, ancestry = (
            asdict(model.network.architecture),
            write_ancestry(scratch, model.ancestry),
        )
        MODEL.label(scratch, task=model.task, architecture=shape, ancestry=ancestry)


def load_model(folder: Path) -> TrainedModel:
    """The model on the CPU, ready to predict."""
    with MODEL.open(folder) as config:
        task = config.get("task", "language")  # version 1 knew no other
        with torch.random.fork_rng(devices=[]):  # first weights are drawn, but not the caller's
            network = NETWORKS[task](Architecture(**config["architecture"]))
        network.load_state_dict(safetensors.torch.load_file(folder / "weights.safetensors"))
        return TrainedModel(network.eval(), Vocabulary.load(folder), task, read_ancestry(folder))


def ancestry_through(parent: TrainedModel, folder: Path) -> tuple[Ancestor, ...]:
    """That of a model which starts from the one in this folder."""
    sizes = parent.network.count_parameters(), parent.vocabulary.training_tokens
    own = Ancestor(folder.name, digest(folder), parent.task, *sizes, parent.vocabulary.seen)
    return own, *parent.ancestry
