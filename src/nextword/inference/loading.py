"""Opening any of the three folders that can predict: a network's, an n-gram's or a mixture's."""

import json
import os
from contextlib import suppress
from pathlib import Path

import torch

from nextword.baselines.ngram_folder import NGRAM_MODEL, load_ngram
from nextword.inference.ensemble import Ensemble
from nextword.model.folder import load_model
from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError
from nextword.project.files import atomic, digest
from nextword.project.formats import LABEL, REMAKE, Format
from nextword.project.params import Cache
from nextword.tokens.vocabulary import Vocabulary

MIXTURE = Format("mixture", version=1)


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
        return _open_mixture(folder, device)
    trained = load_model(folder)
    return Ensemble(Predictor(trained.network.to(device))), trained.vocabulary


def save_mixture(
    folder: Path, network: Path, ngram: Path, ngram_weight: float, cache: Cache | None
) -> None:
    """It names its parts and holds no copy, so that the training text is in one place only."""
    parts = {os.path.relpath(each, folder): digest(each / LABEL) for each in (network, ngram)}
    with atomic(folder) as scratch:
        scratch.mkdir()
        settings = cache.model_dump() if cache else None
        MIXTURE.label(scratch, parts=parts, ngram_weight=ngram_weight, cache=settings)


def _open_mixture(folder: Path, device: torch.device) -> tuple[Ensemble, Vocabulary]:
    with MIXTURE.open(folder) as config:
        network, ngram = parts = [
            Path(os.path.normpath(folder.resolve() / p)) for p in config["parts"]
        ]
        for part, expected in zip(parts, config["parts"].values(), strict=True):
            if not (part / LABEL).exists():
                raise NextwordError(f"{folder} needs {part}: move the three folders together")
            if digest(part / LABEL) != expected:
                raise NextwordError(f"{folder} was fitted for another {part.name}; {REMAKE}")
        trained = load_model(network)
        predictor = Predictor(trained.network.to(device))
        cache = Cache(**config["cache"]) if config["cache"] else None
        ensemble = Ensemble(predictor, load_ngram(ngram)[0], config["ngram_weight"], cache)
        return ensemble, trained.vocabulary
