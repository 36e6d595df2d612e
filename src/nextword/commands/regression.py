"""`nextword check`: each model's main metric, against that of a git revision."""

import math
from dataclasses import dataclass

from nextword.commands.comparable import data_difference
from nextword.commands.revision import Metrics, Revision
from nextword.project.errors import NextwordError, listing
from nextword.project.layout import NGRAM, PARAMS
from nextword.project.params_file import load_params
from nextword.reporting.markdown import literal, markdown_table

PASSED, WORSE, NOT_COMPARED = 0, 1, 3  # exit statuses; 2 is a mistake on the command line
# A model is judged by the first of these that it has. Each with the sign of a change for the worse.
MAIN_METRICS = {
    "test_bits_per_char": +1,
    "test_f1": -1,
    "test_bleu": -1,
    "test_chrf": -1,
    "test_accuracy": -1,
}


@dataclass(frozen=True)
class Change:
    model: str
    metric: str
    before: float | None
    after: float | None

    @property
    def percent(self) -> float:
        assert self.before is not None
        assert self.after is not None
        return 100 * (self.after - self.before) / (self.before or 1e-9)

    def verdict(self, tolerance: float) -> str:
        if self.before is None or self.after is None:
            return "added" if self.before is None else "removed"
        # Written so that a figure which is not a number fails.
        return "ok" if MAIN_METRICS[self.metric] * self.percent <= tolerance else "WORSE"


def check_against(revision: str, tolerance: float) -> int:
    """Print the comparison in Markdown, and return the exit status."""
    if not 0 <= tolerance < math.inf:
        raise NextwordError(f"--tolerance is {tolerance}, but should be a percentage from 0 up")
    if not PARAMS.exists():
        raise NextwordError(f"there is no {PARAMS} here: run this in the project's own folder")
    names, then, now = load_params(PARAMS).compared, Revision.named(revision), Revision()
    before, after = then.metrics(), now.metrics()
    if missing := [name for name in names if name not in after]:
        raise NextwordError(f"there are no metrics of {listing(missing)} yet: run `dvc repro`")
    if edited := now.edited_since_run():
        raise NextwordError(
            f"the metrics are from before an edit to {listing(edited)}: run `dvc repro`"
        )
    changes = [_change(name, before.get(name), after.get(name)) for name in after | before]
    obstacle = _obstacle(before, after, then) or data_difference(then, now)
    verdicts = ["not compared" if obstacle else each.verdict(tolerance) for each in changes]
    print(markdown_table(list(map(_row, changes, verdicts))))
    if obstacle:
        print(f"Cannot compare: {literal(obstacle)}.")
        return NOT_COMPARED
    worse = [each.model for each in changes if each.verdict(tolerance) == "WORSE"]
    margin = f"over {tolerance:g}% worse than at {literal(revision)}"
    if worse:
        print(f"Failed: {literal(listing(worse))} scored {margin}.")
        return WORSE
    print(f"Passed: no model scored {margin}.")
    return PASSED


def _main_metric(model: str, metrics: Metrics) -> str:
    # Macro F1 jumps with one answer in a rare class, so go by what the models are ranked by.
    ranked_by = [name.replace("valid_", "test_") for name in metrics if name.startswith("valid_")]
    for metric in sorted(MAIN_METRICS, key=lambda name: name not in ranked_by):
        if metric in metrics:
            return metric
    raise NextwordError(f"the metrics of {model} have none of {listing(MAIN_METRICS)}")


def _change(model: str, before: Metrics | None, after: Metrics | None) -> Change:
    metric = _main_metric(model, after or before or {})
    return Change(model, metric, (before or {}).get(metric), (after or {}).get(metric))


def _obstacle(before: dict[str, Metrics], after: dict[str, Metrics], then: Revision) -> str | None:
    """Why there is nothing to judge, if there is not."""
    if not before:
        return f"{then.name} has no metrics; commit metrics/ and dvc.lock after a dvc repro"
    shared = [name for name in after if name in before]
    if set(shared) <= {NGRAM}:  # no edit to a network could make the baseline fail
        return f"{then.name} has metrics for none of the present networks"
    if any(_main_metric(n, before[n]) != _main_metric(n, after[n]) for n in shared):
        return f"the models of {then.name} have another main metric"
    return None


def _row(change: Change, verdict: str) -> dict[str, str]:
    figures = (change.before, change.after)
    before, after = ("" if figure is None else f"{figure:.4f}" for figure in figures)
    return {
        "Model": change.model,
        "Metric": change.metric.replace("_", " "),
        "Before": before,
        "Now": after,
        "Change": "" if None in figures else f"{change.percent:+.2f}%",
        "Verdict": verdict,
    }
