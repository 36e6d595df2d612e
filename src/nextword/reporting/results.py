"""All that the pipeline has found out about each model, read back from its outputs."""

import json
from dataclasses import dataclass

from nextword.inference.samples import Sample, read_samples
from nextword.project.layout import outputs_of
from nextword.project.params import Params, Run
from nextword.training.record import TrainingRecord


@dataclass(frozen=True)
class Result:
    name: str
    run: Run
    metrics: dict[str, float]
    training: TrainingRecord
    samples: list[Sample]


def read_results(params: Params) -> list[Result]:
    """The list comes from params, since a model removed from there leaves its files behind."""
    results = []
    for name in params.models:
        outputs = outputs_of(name)
        metrics = json.loads(outputs.evaluation.read_bytes())["metrics"]
        training = TrainingRecord.model_validate_json(outputs.training.read_bytes())
        results.append(
            Result(name, params.run(name), metrics, training, read_samples(outputs.samples))
        )
    return results
