"""What one model made of one held-out split, and how that is stored."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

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
    # Each `guess` and, for a classifier or tagger, the `truth` and the `confidence` in the guess.
    answers: pa.Table | None = None
    classes: tuple[str, ...] = ()  # the columns of those sums that have several

    @property
    def figures(self) -> dict[str, float]:
        return {metric.key: metric.of(self.sums) for metric in self.metrics}

    @property
    def main(self) -> float:
        return self.metrics[0].of(self.sums)

    @property
    def size(self) -> int:
        """What the first metric is over. A translator's `targets` are only its perplexity's."""
        return self.total("texts" if "texts" in self.sums else "targets")

    @property
    def seen_share(self) -> float:
        """Of the targets, those that training has seen. Only a baseline's sums count them."""
        return self.total("seen") / self.total("targets")

    def total(self, quantity: str) -> int:
        return round(float(self.sums[quantity].sum()))


def evaluate_and_save(evaluate: Callable[[str], Evaluation], outputs: Outputs, target: str) -> str:
    """Write both held-out splits' figures, and describe them in a line."""
    valid, test = map(evaluate, HELD_OUT)
    save_evaluations(outputs.evaluation, valid, test)
    write_json(outputs.metrics, headline_metrics(valid, test))
    metric = test.metrics[0]
    return (
        f"{metric.title} {valid.main:{metric.style}} on {valid.size:,} validation targets, "
        f"{test.main:{metric.style}} on {test.size:,} test targets (each {target})"
    )


def save_evaluations(folder: Path, valid: Evaluation, test: Evaluation) -> None:
    with atomic(folder) as scratch:
        scratch.mkdir()
        for split, each in zip(HELD_OUT, (valid, test), strict=True):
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


def read_evaluation(folder: Path, split: str) -> Evaluation:
    with EVALUATION.open(folder) as config:
        table = pq.read_table(folder / f"{split}.parquet")
        sums = {quantity: _as_array(table[quantity]) for quantity in table.column_names}
        metrics = tuple(METRICS[name] for name in config["metrics"])
        classes = tuple(config.get("classes", {}).get(split, ()))
        given = folder / f"{split}.answers.parquet"
        answers = pq.read_table(given) if given.exists() else None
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
