"""Measure one trained model on the held-out splits."""

from functools import partial

from nextword.evaluation.held_out import HELD_OUT, evaluate_and_save, save_evaluations
from nextword.model.devices import device_after_training
from nextword.model.folder import load_model
from nextword.model.inheritance import on_vocabulary
from nextword.project.layout import NORMALIZED, outputs_of
from nextword.project.params import Params
from nextword.tasks.registry import TASKS
from nextword.tokens.parents import locate_parent


def main(params: Params, name: str) -> None:
    task, outputs = TASKS[params.task], outputs_of(name)
    model = load_model(outputs.model)
    model.network.to(device := device_after_training(params.entry(name).device))
    evaluate = partial(task.evaluate, model, NORMALIZED)
    print(f"{name}: {evaluate_and_save(evaluate, outputs, task.target(model.vocabulary))}")
    if (path := params.entry(name).start_from) and model.ancestry[0].task == model.task:
        parent = load_model(locate_parent(path))
        if model.task == "language":
            parent = on_vocabulary(parent, model.vocabulary)
        parent.network.to(device)
        valid, test = (task.evaluate(parent, NORMALIZED, split) for split in HELD_OUT)
        save_evaluations(outputs.parents_evaluation, valid, test)
        print(f"{name}: its parent has {test.main:{test.metrics[0].style}} on those test targets")
