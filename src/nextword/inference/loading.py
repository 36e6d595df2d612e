"""Opening any folder that can be put to work: a network's, a baseline's or a mixture's."""

import json
import os
from contextlib import suppress
from pathlib import Path

import torch

from nextword.baselines.baseline_folder import BASELINE, load_baseline
from nextword.baselines.ngram_folder import NGRAM_MODEL, load_ngram
from nextword.decoding.ensemble import Ensemble
from nextword.inference.api import Model
from nextword.inference.labellers_at_work import Classifier, Tagger
from nextword.inference.mixture_folder import MIXTURE, open_mixture
from nextword.inference.translator_at_work import Translator
from nextword.model.devices import choose_device
from nextword.model.folder import load_model
from nextword.model.predictor import Predictor
from nextword.project.formats import LABEL
from nextword.tasks.answering import Answerer
from nextword.tasks.translating import Translating
from nextword.tokens.vocabulary import Vocabulary


def load(
    path: str | os.PathLike[str], device: str | torch.device = "cpu"
) -> Model | Classifier | Tagger | Translator:
    """Open a folder such as data/models/lstm, data/models/ngram or data/mixtures/lstm.

    The device is cpu, cuda, cuda:N or auto.
    """
    folder, place = Path(path).expanduser(), choose_device(device)
    kind, task = kind_of(folder)
    if task == "language":
        return Model(*open_ensemble(folder, place))
    if kind == BASELINE.title:
        answering, vocabulary = load_baseline(folder)
    else:
        trained = load_model(folder)
        asking = Translating if task == "translate" else Answerer
        answering = asking(trained.network.to(place), vocabulary := trained.vocabulary)
    if task == "translate":
        return Translator(answering, vocabulary)
    return (Tagger if task == "tag" else Classifier)(answering, vocabulary)


def kind_of(folder: Path) -> tuple[str | None, str]:
    """A folder's format and its task."""
    with suppress(OSError, ValueError, LookupError, TypeError):  # load_model says what is wrong
        config = json.loads((folder / LABEL).read_bytes())
        return config["format"], config.get("task", "language")
    return None, "language"


def open_ensemble(folder: Path, device: torch.device) -> tuple[Ensemble, Vocabulary]:
    kind, _ = kind_of(folder)
    if kind == NGRAM_MODEL.title:
        ngram, vocabulary = load_ngram(folder)
        return Ensemble(None, ngram), vocabulary
    if kind == MIXTURE.title:
        return open_mixture(folder, device)
    trained = load_model(folder)
    return Ensemble(Predictor(trained.network.to(device))), trained.vocabulary
