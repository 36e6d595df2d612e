"""One MLflow run for each model, found again by a hash of its name, params, data and weights."""

from typing import TYPE_CHECKING

from nextword.project.files import digest
from nextword.project.layout import outputs_of
from nextword.reporting.results import NetworkResult, Result
from nextword.tracking.experiment import FINGERPRINT, Experiment

if TYPE_CHECKING:
    from mlflow.entities import Run

DATA_HASH = "nextword.data_hash"
Settings = dict[str, object]


def run_of(experiment: Experiment, result: Result, settings: Settings) -> tuple[Run, bool]:
    """The model's run, and whether it has only now become that."""
    training = result.training
    found = experiment.find(FINGERPRINT, _fingerprint(result, settings))
    live = [
        run for run in experiment.live_runs(result.name, training.key) if _same_curve(run, result)
    ]
    if found:
        for twin in live:  # from training the very same model again
            experiment.client.delete_run(twin.info.run_id)
        return found[0], False
    if live:
        return live[0], True
    ended = outputs_of(result.name).training.stat().st_mtime
    tags = identifying_tags(result, settings)
    return experiment.create_run(result.name, ended - training.seconds, tags), True


def identifying_tags(result: Result, settings: Settings) -> dict[str, str]:
    return {
        DATA_HASH: result.training.data_hash,
        "nextword.device": result.training.device,
        FINGERPRINT: _fingerprint(result, settings),
    }


def _fingerprint(result: Result, settings: Settings) -> str:
    # A model's config.json holds the digest of its weights.
    config = outputs_of(result.name).model / "config.json"
    model = [config] if isinstance(result, NetworkResult) else []
    return digest(result.name, repr(settings), result.training.data_hash, *model)


def _same_curve(run: Run, result: Result) -> bool:
    """The same params are not enough, as a run on a time budget never repeats."""
    latest = run.data.metrics.get("curve/train_perplexity")
    return latest in (None, *(point.train_perplexity for point in result.training.curve))
