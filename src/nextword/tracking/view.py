"""A saved view of MLflow's list of runs, which by itself shows no metric."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient

KEY = "nextword"
TAG = f"mlflow.sharedViewState.{KEY}"
LABELLING = "valid_accuracy valid_f1 test_accuracy test_f1 parameters"
COLUMNS = {
    "language": "valid_perplexity test_perplexity test_bits_per_char test_accuracy parameters",
    "classify": LABELLING,
    "tag": LABELLING,
    "translate": "valid_bleu test_bleu test_chrf test_accuracy parameters",
}


def comparison_page(client: MlflowClient, experiment_id: str, task: str | None = None) -> str:
    """Save the view in the experiment, and give its address on the server.

    With no task, a view that is there already stays.
    """
    saved = client.get_experiment(experiment_id).tags.get(TAG)
    # Each column's width. The metrics come early, or a laptop's screen would end before them.
    columns = {
        "attributes.start_time": 150,
        **{f"metrics.`{name}`": 135 for name in COLUMNS[task or "language"].split()},
        "duration": 90,
        "attributes.`Models`": 100,
        "attributes.`Dataset`": 330,
    }
    names = list(columns)
    view = json.dumps({"selectedColumns": names, "columnOrder": names, "columnWidths": columns})
    if saved != view and (task or not saved):
        client.set_experiment_tag(experiment_id, TAG, view)
    # Without the workflow's type, MLflow shows its pages for GenAI.
    query = f"workflowType=machine_learning&viewStateShareKey={KEY}"
    return f"#/experiments/{experiment_id}/runs?{query}"
