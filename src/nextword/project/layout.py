"""Where a project keeps things. Paths are relative to its root, where DVC runs the stages."""

import os
from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
PRESETS = Path("presets")
CORPUS_DIGEST = Path("data/corpus.sha256")
CODE = Path("data/code")  # what each stage's code is, for DVC to follow
EXAMPLE = Path("data/example")
EXAMPLE_FILE = EXAMPLE / "sotu.txt"
RAW = Path("data/raw")
NORMALIZED = Path("data/normalized")
TOKENS = Path("data/tokens")
MODELS = Path("data/models")
REPORT = Path("data/report")
REPORT_PAGE = REPORT / "report.html"
METRICS = Path("metrics")
TEST_SKETCH = METRICS / "test.sketch"  # not .json, as those are the models'
STATE = Path(".nextword")  # unknown to DVC, which deletes a stage's outputs before running it
CHECKPOINTS = STATE / "checkpoints"
NGRAM = "ngram"  # the baseline's name, beside those of `models`


@dataclass(frozen=True)
class Outputs:
    """What the pipeline writes for one entry of `models`."""

    model: Path
    training: Path
    evaluation: Path
    metrics: Path
    samples: Path
    analysis: Path
    mixture: Path

    @property
    def parents_evaluation(self) -> Path:
        return self.evaluation / "parent"


def outputs_of(name: str) -> Outputs:
    return Outputs(
        model=MODELS / name,
        training=Path("data/training", f"{name}.json"),
        evaluation=Path("data/evaluation", name),
        metrics=METRICS / f"{name}.json",
        samples=Path("data/samples", name),
        analysis=Path("data/analysis", f"{name}.json"),
        mixture=Path("data/mixtures", name),
    )


# The folders in which the pipeline deletes and writes.
PER_MODEL = [output.parent for output in vars(outputs_of("any")).values()]
WRITTEN = (CODE, EXAMPLE, NORMALIZED, TOKENS, REPORT, *PER_MODEL)


def real_root() -> Path:
    """The user's own project, even when `dvc exp run --temp` has us running in a copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def in_experiment() -> bool:
    return "DVC_EXP_BASELINE_REV" in os.environ


def from_root(path: str) -> Path:
    """What a path in params.yaml names."""
    return real_root() / os.path.expanduser(path)  # noqa: PTH111  (Path's refuses `~diary.txt`)


def as_shown(path: str) -> str:
    """For a page or a server: the folders outside the project are private."""
    is_outside = Path(path).is_absolute() or path.startswith(("~/", ".."))
    return Path(path).name if is_outside else path
