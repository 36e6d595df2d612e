"""What one model made of one held-out split, and how that is stored."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nextword.evaluation.metrics import METRICS, Metric, Sums
from nextword.project.files import atomic, write_json
from nextword.project.formats import Format
from nextword.project.layout import Outputs
from nextword.tokens.score import Floats

HELD_OUT = ("valid", "test")
EVALUATION = Format("evaluation", version=1)


@dataclass(frozen=True)
class Evaluation:
    metrics: tuple[Metric, ...]  # the first is the one to compare by
    sums: Sums  # with `targets` among them
    losses: Floats  # of each target; not numbers, if the model gives no probabilities
    # Of a classifier or tagger: each target's `truth` and `guess`, and the `confidence` in that.
    answers: pa.Table | None = None
    classes: tuple[str, ...] = ()  # the columns of those sums that have several

    @property
    def figures(self) -> dict[str, float]:
        return {metric.key: metric.of(self.sums) for metric in self.metrics}

    @property
    def main(self) -> float:
        return self.metrics[0].of(self.sums)

    @property
    def seen_share(self) -> float:
        """Of the targets, those that training has seen. Only a baseline's sums count them."""
        return self.total("seen") / self.total("targets")

    def total(self, quantity: str) -> int:
        return round(float(self.sums[quantity].sum()))


def evaluate_and_save(evaluate: Callable[[str], Evaluation], outputs: Outputs, target: str) -> str:
    """Write both held-out splits' figures, and describe them in a line."""
    valid, test = found = list(map(evaluate, HELD_OUT))
    with atomic(outputs.evaluation) as scratch:
        scratch.mkdir()
        for split, each in zip(HELD_OUT, found, strict=True):
            figures = each.figures | {quantity: each.total(quantity) for quantity in each.sums}
            (scratch / f"{split}.json").write_text(json.dumps(figures, indent=2))
            sums = {quantity: _as_column(values) for quantity, values in each.sums.items()}
            pq.write_table(pa.table(sums), scratch / f"{split}.parquet")
            if each.answers:
                pq.write_table(each.answers, scratch / f"{split}.answers.parquet")
            # Writing to a file itself, numpy does not notice that the last of it found no room.
            np.save(losses := io.BytesIO(), each.losses.astype(np.float32))
            (scratch / f"{split}.npy").write_bytes(losses.getvalue())
        classes = {"valid": valid.classes, "test": test.classes}
        EVALUATION.label(scratch, metrics=[metric.name for metric in test.metrics], classes=classes)
    write_json(outputs.metrics, headline_metrics(valid, test))
    metric = test.metrics[0]
    return (
        f"{metric.title} {valid.main:{metric.style}} on {valid.total('targets'):,} validation "
        f"targets, {test.main:{metric.style}} on {test.total('targets'):,} test targets "
        f"(each {target})"
    )


def read_evaluation(outputs: Outputs, split: str) -> Evaluation:
    with EVALUATION.open(folder := outputs.evaluation) as config:
        table = pq.read_table(folder / f"{split}.parquet")
        sums = {quantity: _as_array(table[quantity]) for quantity in table.column_names}
        metrics = tuple(METRICS[name] for name in config["metrics"])
        classes = tuple(config.get("classes", {}).get(split, ()))
        answers = pq.read_table(folder / f"{split}.answers.parquet") if classes else None
        return Evaluation(metrics, sums, np.load(folder / f"{split}.npy"), answers, classes)


def _as_column(values: Floats) -> pa.Array:
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _as_array(column: pa.ChunkedArray) -> Floats:
    whole = column.combine_chunks()
    nested = pa.types.is_fixed_size_list(whole.type)
    return np.asarray(whole.flatten()).reshape(len(whole), -1) if nested else np.asarray(whole)


def headline_metrics(valid: Evaluation, test: Evaluation) -> dict[str, float]:
    """Few enough, and short enough, for `dvc metrics show` to fit a terminal."""
    shown = [("valid", valid, valid.metrics[0]), *(("test", test, each) for each in test.metrics)]
    return {f"{split}_{m.key}": round(m.of(found.sums), m.digits) for split, found, m in shown}
