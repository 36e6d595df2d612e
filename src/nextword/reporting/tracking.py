"""One MLflow run for each model, found again by its fingerprint."""

import re
from typing import TYPE_CHECKING

from nextword.project.errors import NextwordError
from nextword.project.files import digest
from nextword.project.layout import outputs_of
from nextword.project.params import Params
from nextword.reporting import receipt
from nextword.reporting.connection import FINGERPRINT, Experiment, exclusive
from nextword.reporting.results import NetworkResult, Result, read_results

if TYPE_CHECKING:
    from mlflow.entities import Run

CONTENTS = "nextword.contents"


def track(params: Params) -> None:
    results = read_results(params)
    with exclusive():
        try:
            experiment = Experiment()
            for result in results.all:
                print(f"{result.name}: {_record(experiment, result, params)}")
        except Exception as error:  # each of MLflow's back ends raises its own kinds
            message = (
                f"could not log to MLflow at {receipt.tracking_uri()}: {_root_cause(error)}. "
                "The models and metrics are saved; fix or unset MLFLOW_TRACKING_URI and run "
                "`dvc repro` again"
            )
            raise NextwordError(re.sub(r"(?<=://)[^/\s]*@", "", message)) from error
        receipt.write_receipt(params)


def _record(experiment: Experiment, result: Result, params: Params) -> str:
    """Create what is missing, and say what that was."""
    from mlflow.entities import Param

    client, settings = experiment.client, _settings(result, params)
    run, is_new = _run_of(experiment, result, settings)
    run_id, files = run.info.run_id, receipt.attachments(result.name)
    contents, stored = digest(*files), {each.path for each in client.list_artifacts(run_id)}
    if run.data.tags.get(CONTENTS) == contents and stored:
        return "already in MLflow"
    client.log_batch(run_id, params=[Param(key, str(value)) for key, value in settings.items()])
    training = result.training
    sizes = {"parameters": training.parameters, "train_seconds": training.seconds}
    experiment.log(run, training.curve, result.metrics | sizes)
    for file in files:
        client.log_artifact(run_id, str(file))
    if isinstance(result, NetworkResult):
        # Logged at the present time, as new analysis settings may change it.
        client.log_metric(run_id, "mixed_test_perplexity", result.analysis.mixture.test_perplexity)
        if "model" not in stored or CONTENTS not in run.data.tags:
            from nextword.reporting.served import packaged

            with packaged(outputs_of(result.name).model) as folder:
                client.log_artifacts(run_id, str(folder), "model")
    client.set_terminated(run_id, end_time=None if is_new else run.info.end_time)
    # Last, so that a run which was cut short is completed next time.
    client.set_tag(run_id, CONTENTS, contents)
    return "logged a new MLflow run" if is_new else "updated its MLflow run"


def _settings(result: Result, params: Params) -> dict[str, object]:
    own = result.run if isinstance(result, NetworkResult) else params.ngram
    return own.model_dump() | {
        f"{section}.{key}": value
        for section in ("corpus", "normalize", "vocab")
        for key, value in getattr(params, section).model_dump().items()
    }


def _run_of(experiment: Experiment, result: Result, settings: object) -> "tuple[Run, bool]":
    """The model's run, and whether it has only now become that."""
    outputs, training = outputs_of(result.name), result.training
    # A model's config.json holds the digest of its weights.
    model = outputs.model / "config.json" if isinstance(result, NetworkResult) else outputs.metrics
    fingerprint = digest(result.name, repr(settings), training.data_hash, model)
    found = experiment.find(FINGERPRINT, fingerprint)
    live = [
        run for run in experiment.live_runs(result.name, training.key) if _same_curve(run, result)
    ]
    if found:
        for twin in live:  # from training the very same model again
            experiment.client.delete_run(twin.info.run_id)
        return found[0], False
    tags = {
        "nextword.data_hash": training.data_hash,
        "nextword.device": training.device,
        FINGERPRINT: fingerprint,
    }
    if not live:
        return experiment.create_run(result.name, tags), True
    for key, value in tags.items():
        experiment.client.set_tag(live[0].info.run_id, key, value)
    return live[0], True


def _same_curve(run: "Run", result: Result) -> bool:
    """The same params are not enough, as a run on a time budget never repeats."""
    latest = run.data.metrics.get("curve/train_perplexity")
    return latest in (None, *(point.train_perplexity for point in result.training.curve))


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = deeper
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
