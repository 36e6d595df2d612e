"""Reaching MLflow without hanging, and what live and finished runs have in common."""

import logging
import os
import threading
from concurrent.futures import Future
from typing import TYPE_CHECKING

from filelock import FileLock

from nextword.project.layout import STATE, real_root
from nextword.reporting import receipt
from nextword.reporting.refs import git_answer
from nextword.training.record import CurvePoint

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

CONTACT_SECONDS = 15
# With MLflow's own settings, one call to a dead server takes four minutes to fail.
IMPATIENCE = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
}
FINGERPRINT = "nextword.fingerprint"  # on a run whose model is finished
LIVE = "nextword.live"  # on a run that was shown while it trained
CURVES = ("train_perplexity", "valid_perplexity", "gradient_norm", "clipped")


def exclusive() -> FileLock:
    """Processes that run side by side would collide in creating the store, or a run."""
    return FileLock(real_root() / STATE / "mlflow.lock")


class Experiment:
    def __init__(self) -> None:
        receipt.keep_mlflow_private()
        for name, value in IMPATIENCE.items():
            os.environ.setdefault(name, value)
        import mlflow  # noqa: F401  (here, so that its slow import is not taken for a slow server)

        for library in ("mlflow", "urllib3"):
            logging.getLogger(library).setLevel(logging.ERROR)
        receipt.follow_move()
        self.client, self.id = _first_contact(receipt.tracking_uri())

    def find(self, tag: str, value: str) -> "list[Run]":
        return list(self.client.search_runs([self.id], f"tags.`{tag}` = '{value}'"))

    def live_runs(self, name: str, key: str) -> "list[Run]":
        """Those that no finished model has taken over."""
        return [run for run in self.find(LIVE, f"{name} {key}") if FINGERPRINT not in run.data.tags]

    def create_run(self, name: str, tags: dict[str, str]) -> "Run":
        tags = tags | {
            "mlflow.source.name": "dvc repro",
            "mlflow.source.git.commit": git_answer("rev-parse", "--verify", "HEAD"),
            "dvc.experiment": os.environ.get("DVC_EXP_NAME", ""),
        }
        return self.client.create_run(self.id, None, {k: v for k, v in tags.items() if v}, name)

    def log(self, run: "Run", curve: list[CurvePoint], final: dict[str, float]) -> None:
        from mlflow.entities import Metric

        points = [(f"curve/{name}", getattr(p, name), p.step) for p in curve for name in CURVES]
        points += [(name, value, curve[-1].step if curve else 0) for name, value in final.items()]
        # With a fixed time, MLflow ignores a point that it already has.
        time = run.info.start_time
        metrics = [
            Metric(name, value, time, step) for name, value, step in points if value is not None
        ]
        self.client.log_batch(run.info.run_id, metrics)


def _first_contact(uri: str) -> "tuple[MlflowClient, str]":
    """A server must answer in time, whatever protocol it speaks."""
    if uri.startswith("sqlite:"):
        return _open_experiment(uri)
    answer: Future[tuple[MlflowClient, str]] = Future()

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


def _open_experiment(uri: str) -> "tuple[MlflowClient, str]":
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    experiment = client.get_experiment_by_name(receipt.experiment_name())
    if experiment is None:
        artifacts = receipt.local_artifacts().as_uri() if uri == receipt.local_uri() else None
        # Without this tag the UI opens on its view for LLM traces, which is empty.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return client, client.create_experiment(receipt.experiment_name(), artifacts, tags)
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return client, str(experiment.experiment_id)
