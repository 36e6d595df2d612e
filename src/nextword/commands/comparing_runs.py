"""`nextword compare RUN`: two runs by bits a character, which no tokeniser can flatter; or F1."""

from pathlib import Path

from nextword.commands.comparable import data_difference
from nextword.commands.revision import Revision
from nextword.project.errors import NextwordError
from nextword.project.layout import PARAMS
from nextword.reporting.markdown import markdown_table

# The first that the runs have.
TITLES = {
    "test_bits_per_char": "Test bits a character",
    "test_f1": "Test F1",
    "test_chrf": "Test chrF",
}


def compare_runs(names: list[str]) -> None:
    """One run is set against the workspace."""
    if len(names) > 2:
        raise NextwordError("name one run, to compare with this folder's, or two")
    runs = list(map(_run_named, names))
    then, now = [*runs, Revision()][:2]
    keys = {key for run in (then, now) for found in run.metrics().values() for key in found}
    metrics = [key for key in TITLES if key in keys] or list(TITLES)[:1]
    if len(metrics) > 1:
        raise NextwordError(f"{then.name} and {now.name} are runs of different tasks")
    (metric,) = metrics
    before, after = (
        {name: found[metric] for name, found in run.metrics().items() if metric in found}
        for run in (then, now)
    )
    for run, found in ((then, before), (now, after)):
        if not found or run.edited_since_run():
            raise NextwordError(
                f"{run.name} has no metrics of its present params and data: run `dvc repro`"
            )
    if reason := data_difference(then, now):
        raise NextwordError(f"{then.name} and {now.name} cannot be compared: {reason}")
    rows = [
        {
            TITLES[metric]: name,
            _title(then): f"{before[name]:.4f}" if name in before else "",
            _title(now): f"{after[name]:.4f}" if name in after else "",
            "Change": f"{after[name] / before[name] - 1:+.1%}"
            if name in before.keys() & after
            else "",
        }
        for name in before | after
    ]
    print(markdown_table(rows), end="")
    if (one := then.sketch()) and (other := now.sketch()) and one.share_in_common(other) < 1:
        print("\nThe test texts differ a little. `nextword evaluate` compares models on one file.")


def _run_named(name: str) -> Revision:
    if (Path(name) / PARAMS).is_file():
        return Revision(name, folder=Path(name))
    try:
        return Revision.named(name)
    except NextwordError as error:
        raise NextwordError(f"{name} is no folder with a {PARAMS}, and {error}") from error


def _title(run: Revision) -> str:
    sketch = run.sketch()
    return (
        f"{run.name} ({sketch.rules['tokenizer']})"
        if sketch and "labels" not in sketch.rules
        else run.name
    )
