"""Logging to each model's MLflow run whatever it lacks. Any step may be cut short and repeated."""

import json
import time
from typing import TYPE_CHECKING

from nextword.evaluation.held_out import read_evaluation
from nextword.project.formats import read_record
from nextword.project.layout import NGRAM, as_shown, in_experiment, outputs_of
from nextword.project.params import Params
from nextword.project.task_settings import is_used
from nextword.reporting.results import NetworkResult, Result, read_results
from nextword.tracking import address, up_to_date
from nextword.tracking.connection import exclusive, explaining_failure
from nextword.tracking.experiment import Experiment, milliseconds
from nextword.tracking.fingerprint import Settings, identifying_tags, run_of
from nextword.tracking.logged_model import log_model, model_ids
from nextword.tracking.view import comparison_page

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

CONTENTS = "nextword.contents"  # empty or missing until the run has its model


def track(params: Params) -> None:
    results = read_results(params)
    with exclusive():
        with explaining_failure("log to"):
            experiment = Experiment()
            for result in results.trained:
                print(f"{result.name}: {_record(experiment, result, params)}")
            page = comparison_page(experiment.client, experiment.id, params.task)
        if address.public_uri().startswith("http"):
            print(f"The runs are at {address.public_uri().rstrip('/')}/{page}")
        up_to_date.mark_up_to_date(params)


def _record(experiment: Experiment, result: Result, params: Params) -> str:
    """Create what is missing, and say what that was."""
    client, settings = experiment.client, _settings(result, params)
    run, is_new = run_of(experiment, result, settings)
    run_id, contents = run.info.run_id, up_to_date.contents(result.name)
    if run.info.run_name != result.name and not in_experiment():  # it has been applied
        client.update_run(run_id, name=result.name)
    logged = run.data.tags.get(CONTENTS) if client.list_artifacts(run_id) else None
    if logged == contents:
        return "already in MLflow"
    tags = identifying_tags(result, settings) | {CONTENTS: "changing" if logged else ""}
    if isinstance(result, NetworkResult):
        tags["left_to_auto"] = ", ".join(result.training.left_to_auto)
        if result.ancestry:
            tags["ancestry"] = ", ".join(f"{e.name} {e.digest[:12]}" for e in result.ancestry)
    _log_settings(client, run, settings | {"corpus.path": params.corpus.shown_path}, tags)
    _log_dataset(client, run, params.corpus.shown_path, result.training.data_hash)
    if isinstance(result, NetworkResult) and not logged:
        log_model(client, client.get_run(run_id), result)
    experiment.log_curve(run, result.training.curve)
    _log_figures(client, client.get_run(run_id), result)
    for file in up_to_date.attachments(result.name):
        client.log_artifact(run_id, str(file))
    experiment.end_run(run, "FINISHED", result.training.seconds)
    # Last, so that a run which was cut short is completed next time.
    client.set_tag(run_id, CONTENTS, contents)
    return "logged a new MLflow run" if is_new else "updated its MLflow run"


def _settings(result: Result, params: Params) -> Settings:
    is_network = isinstance(result, NetworkResult)
    own = result.run if isinstance(result, NetworkResult) else params.ngram
    sections = ("model", "train") if is_network else ("ngram",)
    used = {
        k: v
        for k, v in own.model_dump().items()
        if all(is_used(params.task, s, k) for s in sections)
    }
    if path := used.get("start_from"):
        used["start_from"] = as_shown(path)
    shared = {
        f"{section}.{key}": value
        for section in ("corpus", "normalize", "vocab")
        for key, value in getattr(params, section).model_dump().items()
        if is_used(params.task, section, key)
    }
    return used | shared | ({} if params.task == "language" else {"task": params.task})


def _log_settings(client: MlflowClient, run: Run, settings: Settings, tags: dict[str, str]) -> None:
    from mlflow.entities import Param, RunTag

    # MLflow refuses to change a param.
    new = [Param(key, str(value)) for key, value in settings.items() if key not in run.data.params]
    client.log_batch(run.info.run_id, params=new, tags=[RunTag(*tag) for tag in tags.items()])


def _log_dataset(client: MlflowClient, run: Run, path: str, data_hash: str) -> None:
    from mlflow.entities import Dataset, DatasetInput, InputTag

    dataset = Dataset(path, data_hash[:8], "local", json.dumps({"uri": path}))
    use = InputTag("mlflow.data.context", "training")
    client.log_inputs(run.info.run_id, [DatasetInput(dataset, [use])])


def _log_figures(client: MlflowClient, run: Run, result: Result) -> None:
    from mlflow.entities import Metric

    training = result.training
    figures = result.metrics | {
        "parameters": training.parameters,
        "train_seconds": training.seconds,
        "estimated_seconds": training.estimated_seconds,
        "test_seen_share": read_evaluation(outputs_of(NGRAM).evaluation, "test").seen_share,
    }
    if isinstance(result, NetworkResult):
        analysis = read_record(outputs_of(result.name).analysis, dict)
        for name, part in {"mixed": "mixture", "adapted": "adapted"}.items():
            figures[f"{name}_test_perplexity"] = (analysis.get(part) or {}).get("test_perplexity")
    # Of a step's values MLflow shows the latest, or the highest of those logged at one time.
    now, model_id = milliseconds(time.time()), next(iter(model_ids(run)), None)
    changed = [
        Metric(name, value, now, training.last_step, model_id=model_id)
        for name, value in figures.items()
        if value is not None and run.data.metrics.get(name) != value
    ]
    client.log_batch(run.info.run_id, changed)
