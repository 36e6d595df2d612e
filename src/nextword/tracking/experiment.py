"""The MLflow experiment that holds the runs, and what live and finished runs have in common."""

import getpass
import os
from contextlib import suppress
from typing import TYPE_CHECKING

from nextword.project.errors import NextwordError
from nextword.project.files import digest, write_text
from nextword.project.git import git_answer
from nextword.project.layout import STATE, real_root
from nextword.tracking import address
from nextword.tracking.connection import connect
from nextword.training.record import CurvePoint

if TYPE_CHECKING:
    from mlflow import MlflowClient, entities
    from mlflow.entities import Run

FINGERPRINT = "nextword.fingerprint"  # on a run whose model is finished
LIVE = "nextword.live"  # on a run that was shown while it trained
CURVES = ("train_perplexity", "valid_perplexity", "gradient_norm", "clipped")


class Experiment:
    def __init__(self) -> None:
        self.client = connect()
        found = find_experiment(self.client)
        self.id = str(found.experiment_id) if found else self._create()
        self._reopen(deleted=found is not None and found.lifecycle_stage != "active")

    def _create(self) -> str:
        artifacts = address.local_artifacts().as_uri() if address.is_local() else None
        # Without this tag the UI opens on its view for LLM traces, which is empty.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        return self.client.create_experiment(address.experiment_name(), artifacts, tags)

    def _reopen(self, deleted: bool) -> None:
        """MLflow restores every run with its experiment, even one that was deleted on its own.

        It keeps no note of which those were, so all are deleted again.
        """
        # On disk, so that a job which is killed half-way is finished by the next.
        to_delete = real_root() / STATE / f"deleted-{digest(address.public_uri(), self.id)[:16]}"
        if deleted:
            write_text(to_delete, "\n".join(self._deleted_runs()))
            self.client.restore_experiment(self.id)
        if to_delete.exists():
            for run_id in set(to_delete.read_text().split()) - self._deleted_runs():
                self.client.delete_run(run_id)
            to_delete.unlink()

    def _deleted_runs(self) -> set[str]:
        from mlflow.entities import ViewType

        return {run.info.run_id for run in self._search("", ViewType.DELETED_ONLY)}

    def _search(self, condition: str, view: int) -> list[Run]:
        page = self.client.search_runs([self.id], condition, view)
        runs = list(page)
        while page.token:
            page = self.client.search_runs([self.id], condition, view, page_token=page.token)
            runs += page
        return runs

    def find(self, tag: str, value: str) -> list[Run]:
        from mlflow.entities import ViewType

        return self._search(f"tags.`{tag}` = '{value}'", ViewType.ACTIVE_ONLY)

    def live_runs(self, name: str, key: str) -> list[Run]:
        """Those that no finished model has taken over."""
        return [run for run in self.find(LIVE, f"{name} {key}") if FINGERPRINT not in run.data.tags]

    def create_run(self, name: str, started: float, tags: dict[str, str]) -> Run:
        dvc_experiment = os.environ.get("DVC_EXP_NAME", "")
        tags = tags | {
            "mlflow.user": _user(),
            "mlflow.source.name": "dvc repro",
            "mlflow.source.git.commit": git_answer("rev-parse", "--verify", "HEAD"),
            "dvc.experiment": dvc_experiment,
        }
        tags = {key: value for key, value in tags.items() if value}
        run_name = f"{name} ({dvc_experiment})" if dvc_experiment else name
        return self.client.create_run(self.id, milliseconds(started), tags, run_name)

    def end_run(self, run: Run, status: str, seconds: float) -> None:
        """MLflow shows the end less the start as the duration, so that is the time trained."""
        end = run.info.start_time + milliseconds(seconds)
        self.client.set_terminated(run.info.run_id, status, end)

    def log_curve(self, run: Run, curve: list[CurvePoint]) -> None:
        from mlflow.entities import Metric

        # With a fixed time, MLflow ignores a point that it already has.
        metrics = [
            Metric(f"curve/{name}", value, run.info.start_time, point.step)
            for point in curve
            for name, value in _figures_at(point).items()
            if value is not None
        ]
        self.client.log_batch(run.info.run_id, metrics)


def _figures_at(point: CurvePoint) -> dict[str, float | None]:
    own = {f"valid_{name}": value for name, value in point.valid_figures.items()}
    return own | {name: getattr(point, name) for name in CURVES}


def find_experiment(client: MlflowClient) -> entities.Experiment | None:
    from mlflow.exceptions import MlflowException

    if not address.experiment_id():
        return client.get_experiment_by_name(address.experiment_name())
    setting = f"MLFLOW_EXPERIMENT_ID is {address.experiment_id()}"
    try:
        found = client.get_experiment(address.experiment_id())
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise NextwordError(f"{setting}, but there is no such experiment: unset it") from None
    if (name := os.environ.get("MLFLOW_EXPERIMENT_NAME")) and name != found.name:
        raise NextwordError(f"{setting}, which is not MLFLOW_EXPERIMENT_NAME's {name}: unset one")
    return found


def milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def _user() -> str:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    return ""
