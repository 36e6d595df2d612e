"""Wall-clock time to a given perplexity on Penn Treebank, against the baseline."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from workspace import ROOT, Workspace, workspace

from nextword.project.layout import TOKENS, outputs_of
from nextword.project.params import ModelParams, TrainParams

BASELINE_EPOCHS = 4
PEER_VALID = 122.7  # pytorch/examples after those epochs
# Each is a whole run with its own schedule, from the defaults. Tuned on the validation split.
ENTRANTS: dict[str, dict[str, Any]] = {
    "sprint": {"epochs": 1, "learning_rate": 0.006},
    "minute": {
        "epochs": 3,
        "embedding": 160,
        "units": 224,
        "dropout": 0.05,
        "learning_rate": 0.006,
        "weight_decay": 0.15,
    },
}


@dataclass(frozen=True)
class Finish:
    seconds: float
    valid: float


def race(corpus: Path, device: str, mixed: bool, with_preset: bool, chart: Path | None) -> None:
    with workspace() as project:
        project.configure(corpus, "ptb")
        project.stage("normalize")
        project.stage("vocab")
        ours = []
        for name, entry in ENTRANTS.items():
            lstm = {"cell": "lstm", "device": device, "mixed_precision": mixed, **entry}
            defaults = {"model": ModelParams(), "train": TrainParams()}
            project.configure(corpus, "ptb", models={"lstm": lstm}, **defaults)
            ours.append(_enter(project, name))
        if with_preset:
            project.configure(corpus, "ptb")
            ours.append(_enter(project, "preset ptb"))
            _show_mixture(project)
        baseline = project.python(ROOT / "benchmarks/baseline.py", TOKENS, BASELINE_EPOCHS, device)
    epochs = map(json.loads, baseline.output.splitlines())
    theirs = [Finish(line["clock"] - baseline.started, line["valid_perplexity"]) for line in epochs]
    for epoch, finish in enumerate(theirs, 1):
        print(f"baseline, epoch {epoch}: valid {finish.valid:.1f} at {finish.seconds:.0f} s")
    print(f"baseline: {baseline}")
    goal = min(PEER_VALID, theirs[-1].valid)
    if times := [finish.seconds for finish in ours if finish.valid <= goal]:
        print(f"to valid {goal:.1f}: {theirs[-1].seconds / min(times):.1f} times sooner")
    else:
        print(f"no entrant reached valid {goal:.1f}")
    if chart:
        _draw(ours, theirs, chart)


def _enter(project: Workspace, name: str) -> Finish:
    training = project.stage("train", "lstm")
    project.stage("evaluate", "lstm")
    metrics = json.loads((project.root / outputs_of("lstm").metrics).read_bytes())
    valid, test = metrics["valid_perplexity"], metrics["test_perplexity"]
    print(f"nextword, {name}: valid {valid:.1f}, test {test:.1f} in {training}", flush=True)
    return Finish(training.seconds, valid)


def _show_mixture(project: Workspace) -> None:
    counting, _ = project.stage("ngram"), project.stage("analyze", "lstm")
    print(f"{counting.output}; {counting}")
    analysis = json.loads((project.root / outputs_of("lstm").analysis).read_bytes())
    print(f"mixed with it and a cache: {analysis['mixture']}", flush=True)


def _draw(ours: list[Finish], theirs: list[Finish], path: Path) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    lines = {"nextword (a dot is a whole run)": ours, "baseline (a dot is an epoch)": theirs}
    for label, finishes in lines.items():
        axes.plot([f.seconds for f in finishes], [f.valid for f in finishes], "o-", label=label)
    axes.set(xscale="log", xlabel="seconds", ylabel="validation perplexity")
    axes.set_xticks([10, 20, 50, 100, 200, 500, 1000, 2000])
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_title("Penn Treebank", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    figure.savefig(path)
