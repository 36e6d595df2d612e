"""A network as its run's logged model, which `runs:/RUN_ID/model` finds by name."""

from typing import TYPE_CHECKING

from nextword.project.layout import outputs_of
from nextword.reporting.results import NetworkResult

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

NAME = "model"


def log_model(client: MlflowClient, run: Run, result: NetworkResult) -> None:
    from mlflow.entities import LoggedModelOutput

    from nextword.tracking.model_package import packaged

    model_id = _find_or_create(client, run)
    with packaged(outputs_of(result.name).model, run.info.run_id, model_id) as folder:
        if model_id is None:
            client.log_artifacts(run.info.run_id, str(folder), NAME)
            return
        client.log_model_artifacts(model_id, str(folder))
    client.finalize_logged_model(model_id, "READY")
    if model_id not in model_ids(run):
        output = LoggedModelOutput(model_id, result.training.last_step)
        client.log_outputs(run.info.run_id, [output])


def model_ids(run: Run) -> list[str]:
    return [output.model_id for output in run.outputs.model_outputs] if run.outputs else []


def _find_or_create(client: MlflowClient, run: Run) -> str | None:
    """One may be left from an upload that was cut short. A server before MLflow 3 has none."""
    from mlflow.exceptions import MlflowException

    info = run.info
    condition = f"name = '{NAME}' and source_run_id = '{info.run_id}'"
    try:
        found = client.search_logged_models([info.experiment_id], condition)
    except MlflowException as error:
        if error.error_code == "ENDPOINT_NOT_FOUND":
            return None
        raise
    if found:
        return found[0].model_id
    params = run.data.params
    return client.create_logged_model(info.experiment_id, NAME, info.run_id, params=params).model_id
