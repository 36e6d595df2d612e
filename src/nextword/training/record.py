"""What a finished training run leaves beside its model, for the report and for MLflow."""

from pydantic import BaseModel


class CurvePoint(BaseModel):
    step: int
    epoch: float
    train_perplexity: float  # since the point before, with dropout and the training softmax
    valid_perplexity: float | None = None  # at an epoch's end, on a sample of the split


class TrainingRecord(BaseModel):
    data_hash: str
    parameters: int
    device: str
    tokens: int
    seconds: float
    curve: list[CurvePoint]
