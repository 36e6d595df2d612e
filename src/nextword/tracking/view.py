"""A saved view of MLflow's list of runs, which by itself shows no metric."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient

KEY = "nextword"
TAG = f"mlflow.sharedViewState.{KEY}"
METRICS = "valid_perplexity test_perplexity test_bits_per_char test_accuracy parameters".split()
# Each column's width. The metrics come early, or a laptop's screen would end before them.
COLUMNS = {
    "attributes.start_time": 150,
    **{f"metrics.`{name}`": 135 for name in METRICS},
    "duration": 90,
    "attributes.`Models`": 100,
    "attributes.`Dataset`": 330,
}
VIEW = {"selectedColumns": list(COLUMNS), "columnOrder": list(COLUMNS), "columnWidths": COLUMNS}


def comparison_page(client: MlflowClient, experiment_id: str) -> str:
    """Save the view in the experiment, and give its address on the server."""
    view = json.dumps(VIEW)
    if client.get_experiment(experiment_id).tags.get(TAG) != view:
        client.set_experiment_tag(experiment_id, TAG, view)
    # Without the workflow's type, MLflow shows its pages for GenAI.
    query = f"workflowType=machine_learning&viewStateShareKey={KEY}"
    return f"#/experiments/{experiment_id}/runs?{query}"
