"""What a training run leaves beside its model, for the report and for MLflow."""

from pydantic import BaseModel

from nextword.project.params import Run


class CurvePoint(BaseModel):
    step: int
    epoch: float
    train_perplexity: float  # since the point before, with dropout and the training softmax
    gradient_norm: float  # the mean since the point before, as it was before clipping
    clipped: float  # the share of those steps that were clipped
    valid_perplexity: float | None = None  # at an epoch's end, on a sample of the split
    valid_figures: dict[str, float] = {}  # then too: the task's metric, by its name


class Fit(BaseModel):
    """The kept weights' mean loss, with no dropout, on a sample of each split."""

    train: float
    valid: float
    stopped_improving: bool  # a later epoch was clearly worse on validation


class TrainingRecord(BaseModel):
    data_hash: str
    parameters: int
    device: str
    tokens: int
    seconds: float
    # The baseline has none of the rest.
    estimated_seconds: float | None = None
    run: Run | None = None
    left_to_auto: list[str] = []
    unit: str = "tokens"  # what the targets are
    step_tokens: int = 0  # those of a step: `batch_tokens`, or fewer on a small corpus
    fit: Fit | None = None
    curve: list[CurvePoint] = []
    key: str = ""  # a hash of the params, data and code; the checkpoint's name

    @property
    def last_step(self) -> int:
        return self.curve[-1].step if self.curve else 0


class LiveRecord(BaseModel):
    """What there is to show of a run that is still going."""

    name: str
    key: str
    curve: list[CurvePoint]
    seconds: float
    finished: bool = False


def spell_seconds(seconds: float) -> str:
    if seconds < 120:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
