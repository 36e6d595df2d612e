"""Where a project keeps things. Paths are relative to its root, where DVC runs the stages."""

import os
from dataclasses import dataclass
from pathlib import Path

PARAMS = Path("params.yaml")
PRESETS = Path("presets")
CORPUS_DIGEST = Path("data/corpus.sha256")
EXAMPLE = Path("data/example")
NORMALIZED = Path("data/normalized")
TOKENS = Path("data/tokens")
REPORT = Path("data/report")
METRICS = Path("metrics")
STATE = Path(".nextword")  # unknown to DVC, which deletes a stage's outputs before running it
CHECKPOINTS = STATE / "checkpoints"


@dataclass(frozen=True)
class Outputs:
    """What the pipeline writes for one entry of `models`."""

    model: Path
    training: Path
    evaluation: Path
    metrics: Path
    samples: Path


def outputs_of(name: str) -> Outputs:
    return Outputs(
        model=Path("data/models", name),
        training=Path("data/training", f"{name}.json"),
        evaluation=Path("data/evaluation", f"{name}.json"),
        metrics=METRICS / f"{name}.json",
        samples=Path("data/samples", name),
    )


def real_root() -> Path:
    """The user's own project, even when `dvc exp run --temp` has us running in a copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def in_experiment() -> bool:
    return "DVC_EXP_BASELINE_REV" in os.environ
