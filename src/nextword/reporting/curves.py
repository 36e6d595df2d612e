"""Learning curves: a table for `dvc plots`, and an image that needs no network."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from nextword.project.files import atomic
from nextword.reporting.results import Result


def curve_table(results: list[Result]) -> pd.DataFrame:
    rows = [
        (result.name, split, round(point.epoch, 4), round(perplexity, 2))
        for result in results
        for point in result.training.curve
        for split, perplexity in (
            ("train", point.train_perplexity),
            ("valid", point.valid_perplexity),
        )
        if perplexity is not None
    ]
    return pd.DataFrame(rows, columns=["model", "split", "epoch", "perplexity"])


def draw_curves(curves: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(8, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    for number, (name, points) in enumerate(curves.groupby("model", sort=False)):
        train, valid = (points[points["split"] == split] for split in ("train", "valid"))
        colour = f"C{number}"
        axes.plot(train["epoch"], train["perplexity"], color=colour, alpha=0.45, linewidth=1)
        axes.plot(valid["epoch"], valid["perplexity"], "o-", color=colour, label=str(name))
    axes.set(xlabel="epoch", ylabel="perplexity", yscale="log")
    axes.set_xlim(left=0)
    axes.set_title("Perplexity on a validation sample (dots) and while training (thin)", loc="left")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    with atomic(path) as scratch:
        figure.savefig(scratch, format="png", metadata={"Software": None})
