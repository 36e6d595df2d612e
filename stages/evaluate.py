"""Measure one trained model on the held-out splits."""

from dataclasses import asdict

from nextword.evaluation import evaluate, headline_metrics
from nextword.model.devices import choose_device
from nextword.model.folder import load_model
from nextword.project.files import write_json
from nextword.project.layout import NORMALIZED, outputs_of
from nextword.project.params import Params
from nextword.project.stage import run_model_stage


def main(params: Params, name: str) -> None:
    outputs = outputs_of(name)
    model = load_model(outputs.model)
    model.network.to(choose_device(params.run(name).device))
    valid, test = (evaluate(model, NORMALIZED, split) for split in ("valid", "test"))
    metrics = headline_metrics(valid, test)
    write_json(outputs.metrics, metrics)
    write_json(
        outputs.evaluation, {"metrics": metrics, "valid": asdict(valid), "test": asdict(test)}
    )
    print(
        f"{name}: perplexity {valid.perplexity:.1f} on {valid.targets:,} validation targets, "
        f"{test.perplexity:.1f} on {test.targets:,} test targets"
    )


if __name__ == "__main__":
    run_model_stage(main)
