"""Where MLflow's runs go, and whether they are known to be there, without importing MLflow."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from nextword.project.files import digest, write_text
from nextword.project.layout import METRICS, NGRAM, REPORT_PAGE, STATE, outputs_of, real_root
from nextword.project.params import Params

EXPERIMENT = "nextword"


def local_database() -> Path:
    return real_root() / "mlflow.db"


def local_artifacts() -> Path:
    return real_root() / "mlartifacts"


def local_uri() -> str:
    return f"sqlite:///{local_database().as_posix().replace('%', '%25').replace('?', '%3F')}"


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or local_uri()


def experiment_name() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT


def keep_mlflow_private() -> None:
    """By default MLflow reports usage and fetches a catalogue. Call this before importing it."""
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")


def follow_move() -> None:
    """MLflow stores absolute paths, so a moved or copied project would use its old folder."""
    if tracking_uri() != local_uri() or not local_database().exists():
        return
    new = local_artifacts().as_uri()
    with closing(sqlite3.connect(local_database())) as database, database:
        if not database.execute("pragma table_info(runs)").fetchone():
            return
        ours = "select artifact_location from experiments where artifact_location like ?"
        for (old,) in database.execute(ours, [f"file:%/{local_artifacts().name}"]).fetchall():
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                change = f"update {table} set {column} = replace({column}, :old, :new)"
                database.execute(f"{change} where :old != :new", {"old": old, "new": new})


def attachments(name: str) -> list[Path]:
    """The files that a model's run carries."""
    outputs = outputs_of(name)
    own = [] if name == NGRAM else [outputs.samples / "samples.txt", outputs.analysis]
    return [REPORT_PAGE, METRICS / "comparison.md", METRICS / "curves.png", *own]


def receipt_holds(params: Params) -> bool:
    """Only for the local store: there is no telling what has happened on a server."""
    path = _receipt_path()
    return tracking_uri() == local_uri() and path.exists() and path.read_text() == _receipt(params)


def write_receipt(params: Params) -> None:
    if tracking_uri() == local_uri():
        write_text(_receipt_path(), _receipt(params))


def _receipt_path() -> Path:
    return STATE / "tracked.sha256"


def _receipt(params: Params) -> str:
    stored = [path for path in (local_database(), local_artifacts()) if path.exists()]
    stamps = [f"{path} {path.stat().st_mtime_ns}" for path in stored]
    files = [
        file
        for name in params.models
        for file in (outputs_of(name).model / "config.json", *attachments(name))
    ]
    return digest(experiment_name(), params.model_dump_json(), *stamps, *files)
