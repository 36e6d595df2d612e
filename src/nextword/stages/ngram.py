"""Count and measure the n-gram baseline, on the same tokens as the networks."""

from functools import partial
from time import monotonic

from nextword.evaluation.held_out import evaluate_and_save
from nextword.project.files import write_json
from nextword.project.layout import NGRAM, NORMALIZED, TOKENS, outputs_of
from nextword.project.params import Params
from nextword.tasks.registry import TASKS
from nextword.tokens.store import training_data_hash
from nextword.training.record import TrainingRecord


def main(params: Params) -> None:
    task, outputs = TASKS[params.task], outputs_of(NGRAM)
    store, started = task.load_store(TOKENS), monotonic()
    baseline = task.baseline(store, params)
    record = TrainingRecord(
        data_hash=training_data_hash(TOKENS),
        parameters=baseline.parameters,
        device="cpu",
        tokens=baseline.tokens,
        seconds=round(monotonic() - started, 2),
    )
    baseline.save(outputs.model)
    write_json(outputs.training, record.model_dump())
    print(f"{NGRAM}: counted {baseline.tokens:,} of {store.train.size:,} tokens")
    evaluate = partial(baseline.evaluate, NORMALIZED)
    print(f"{NGRAM}: {evaluate_and_save(evaluate, outputs, task.target(store.vocabulary))}")
