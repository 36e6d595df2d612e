"""A mixture on disk: its fitted weights, and the names of the two folders that it mixes."""

import os
from dataclasses import replace
from pathlib import Path

import torch

from nextword.baselines.ngram_folder import load_ngram
from nextword.decoding.ensemble import Ensemble
from nextword.model.folder import load_model
from nextword.model.predictor import Predictor
from nextword.project.errors import NextwordError
from nextword.project.files import atomic, digest
from nextword.project.formats import LABEL, REMAKE, Format
from nextword.project.mix import Cache, Mix
from nextword.tokens.vocabulary import Vocabulary

MIXTURE = Format("mixture", version=1)


def save_mixture(
    folder: Path, network: Path, ngram: Path, plain: Mix, adapting: Mix | None = None
) -> None:
    """It names its parts and holds no copy, so that the training text is in one place only."""
    parts = {os.path.relpath(each, folder): digest(each / LABEL) for each in (network, ngram)}
    with atomic(folder) as scratch:
        scratch.mkdir()
        weights = plain.model_dump(include={"ngram_weight", "cache"})
        other = adapting.model_dump(include=set(Mix.model_fields)) if adapting else None
        MIXTURE.label(scratch, parts=parts, **weights, adapting=other)


def open_mixture(folder: Path, device: torch.device) -> tuple[Ensemble, Vocabulary]:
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
        adapting = Mix.model_validate(config["adapting"]) if config.get("adapting") else None
        return replace(ensemble, fitted_to_adapt=adapting), trained.vocabulary
