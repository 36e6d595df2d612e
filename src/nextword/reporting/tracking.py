"""One MLflow run for each trained model, found again by its fingerprint."""

import logging
import os
import re
import threading
from concurrent.futures import Future
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from filelock import FileLock

from nextword.project.errors import NextwordError
from nextword.project.files import digest
from nextword.project.layout import STATE, outputs_of, real_root
from nextword.project.params import Params
from nextword.reporting import receipt
from nextword.reporting.refs import git_answer
from nextword.reporting.results import Result, read_results

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run as TrackedRun

CONTACT_SECONDS = 15
# With MLflow's own settings, one call to a dead server takes four minutes to fail.
IMPATIENCE = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}


def track(params: Params) -> None:
    results = read_results(params)
    receipt.keep_mlflow_private()
    for name, value in IMPATIENCE.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    uri = receipt.tracking_uri()
    with _exclusive():
        try:
            receipt.follow_move()
            experiment = _first_contact(uri)
            client = MlflowClient(uri)
            for result in results:
                print(f"{result.name}: {_record(client, experiment, result, params)}")
        except Exception as error:  # each of MLflow's back ends raises its own kinds
            message = (
                f"could not log to MLflow at {uri}: {_root_cause(error)}. The models and metrics "
                "are saved; fix or unset MLFLOW_TRACKING_URI and run `dvc repro` again"
            )
            raise NextwordError(re.sub(r"(?<=://)[^/\s]*@", "", message)) from error
        receipt.write_receipt(params)


def _exclusive() -> AbstractContextManager[object]:
    """Experiments that run side by side would collide in creating the store, or a run."""
    return FileLock(real_root() / STATE / "mlflow.lock")


def _first_contact(uri: str) -> str:
    """The experiment's id. A server must answer in time, whatever protocol it speaks."""
    if uri.startswith("sqlite:"):
        return _open_experiment(uri)
    answer: Future[str] = Future()

    def ask() -> None:
        try:
            answer.set_result(_open_experiment(uri))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(CONTACT_SECONDS)
    except TimeoutError:
        raise TimeoutError(f"no answer in {CONTACT_SECONDS} s") from None


def _open_experiment(uri: str) -> str:
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    experiment = client.get_experiment_by_name(receipt.experiment_name())
    if experiment is None:
        artifacts = receipt.local_artifacts().as_uri() if uri == receipt.local_uri() else None
        # Without this tag the UI opens on its view for LLM traces, which is empty.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return client.create_experiment(receipt.experiment_name(), artifacts, tags)
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)


def _record(client: "MlflowClient", experiment: str, result: Result, params: Params) -> str:
    """Create what is missing, and say what that was."""
    settings = {
        **result.run.model_dump(),
        **{
            f"{section}.{key}": value
            for section in ("corpus", "normalize", "vocab")
            for key, value in getattr(params, section).model_dump().items()
        },
    }
    model = outputs_of(result.name).model / "config.json"  # holds the digest of the weights
    fingerprint = digest(result.name, repr(settings), result.training.data_hash, model)
    found = client.search_runs([experiment], f"tags.`nextword.fingerprint` = '{fingerprint}'")
    run = found[0] if found else _create_run(client, experiment, result, fingerprint)
    files = receipt.attachments(result.name)
    contents = digest(*files)
    if run.data.tags.get("nextword.contents") == contents and client.list_artifacts(
        run.info.run_id
    ):
        return "already in MLflow"
    _log_numbers(client, run, result, settings)
    for file in files:
        client.log_artifact(run.info.run_id, str(file))
    client.set_terminated(run.info.run_id, end_time=run.info.end_time)
    # Last, so that a run which was cut short is completed next time.
    client.set_tag(run.info.run_id, "nextword.contents", contents)
    return "updated its MLflow run" if found else "logged a new MLflow run"


def _create_run(
    client: "MlflowClient", experiment: str, result: Result, fingerprint: str
) -> "TrackedRun":
    tags = {
        "nextword.fingerprint": fingerprint,
        "nextword.data_hash": result.training.data_hash,
        "nextword.device": result.training.device,
        "mlflow.source.name": "dvc repro",
        "mlflow.source.git.commit": git_answer("rev-parse", "--verify", "HEAD"),
        "dvc.experiment": os.environ.get("DVC_EXP_NAME", ""),
    }
    return client.create_run(experiment, None, {k: v for k, v in tags.items() if v}, result.name)


def _log_numbers(
    client: "MlflowClient", run: "TrackedRun", result: Result, settings: dict[str, object]
) -> None:
    from mlflow.entities import Metric, Param

    training = result.training
    final = {**result.metrics, "parameters": training.parameters, "train_seconds": training.seconds}
    points = [
        (name, value, point.step)
        for point in training.curve
        for name, value in (
            ("curve/train_perplexity", point.train_perplexity),
            ("curve/valid_perplexity", point.valid_perplexity),
        )
        if value is not None
    ]
    points += [(name, value, training.curve[-1].step) for name, value in final.items()]
    # With a fixed time, MLflow ignores a point that it already has.
    metrics = [Metric(name, value, run.info.start_time, step) for name, value, step in points]
    client.log_batch(run.info.run_id, metrics, [Param(k, str(v)) for k, v in settings.items()])


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = deeper
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
