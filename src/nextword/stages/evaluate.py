"""Measure one trained model on the held-out splits."""

from functools import partial

from nextword.evaluation.held_out import evaluate_and_save
from nextword.model.devices import device_after_training
from nextword.model.folder import load_model
from nextword.project.layout import NORMALIZED, outputs_of
from nextword.project.params import Params
from nextword.tasks.registry import TASKS


def main(params: Params, name: str) -> None:
    task, outputs = TASKS[params.task], outputs_of(name)
    model = load_model(outputs.model)
    model.network.to(device_after_training(params.entry(name).device))
    evaluate = partial(task.evaluate, model, NORMALIZED)
    print(f"{name}: {evaluate_and_save(evaluate, outputs, task.target(model.vocabulary))}")
