"""Reaching MLflow without hanging, and failing in one line that holds no secret."""

import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TYPE_CHECKING

from filelock import FileLock

from nextword.project.errors import NextwordError
from nextword.project.layout import STATE, real_root
from nextword.tracking import address, database

if TYPE_CHECKING:
    from mlflow import MlflowClient

CONTACT_SECONDS = 15
DEFAULTS = {
    # With MLflow's own seven retries, one call to a dead server takes four minutes to fail.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # or MLflow fetches one
    "MLFLOW_LOG_UV_FILES": "false",  # or a model carries the user's uv.lock, with its paths
}


def exclusive() -> FileLock:
    """Processes that run side by side would collide in creating the store, or a run."""
    return FileLock(real_root() / STATE / "mlflow.lock")


def connect() -> MlflowClient:
    _import_mlflow()
    path = address.sqlite_file()
    if path is None:
        return _first_contact()
    if database.is_blank(path):
        database.create(path)
    client = _open()
    if address.is_local():
        database.follow_move()
    return client


def _import_mlflow() -> None:
    """Before the clock starts, so that a slow import is not taken for a slow server."""
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    # MLflow's "View run" lines and its logs quote the URI, password and all.
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    import mlflow  # noqa: F401

    for library in ("mlflow", "urllib3"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def _open() -> MlflowClient:
    from mlflow import MlflowClient

    client = MlflowClient(address.tracking_uri())
    client.search_experiments(max_results=1)  # any small question
    return client


def _first_contact() -> MlflowClient:
    """A server must answer in time, whatever protocol it speaks. After that it may be slow."""
    answer: Future[MlflowClient] = Future()

    def ask() -> None:
        try:
            answer.set_result(_open())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(CONTACT_SECONDS)
    except TimeoutError:
        raise TimeoutError(f"no answer in {CONTACT_SECONDS} s") from None


@contextmanager
def explaining_failure(action: str) -> Iterator[None]:
    try:
        yield
    except NextwordError:
        raise
    except Exception as error:  # each of MLflow's back ends raises its own kinds
        place = address.sqlite_file() or address.public_uri() or "MLFLOW_TRACKING_URI"
        raise NextwordError(
            f"could not {action} MLflow at {place}: {_root_cause(error)}. "
            f"The models and metrics are saved; {_cure()} and try again"
        ) from None


def _cure() -> str:
    if address.is_local():
        return "put that right"
    if not address.public_uri() and "@" in address.tracking_uri():
        return "write any / ? # or @ in its password or token as %2F %3F %23 or %40"
    return "fix or unset MLFLOW_TRACKING_URI"


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or (not error.__suppress_context__ and error.__context__):
        error = deeper
    cause = address.without_secrets(str(error))
    return cause.strip().partition("\n")[0][:300] or type(error).__name__
