"""The charts of a classifier's or tagger's report."""

from collections import Counter

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.cluster.hierarchy import leaves_list, linkage

from nextword.evaluation.held_out import Evaluation
from nextword.reporting.charts import Charts, new_chart, new_figure
from nextword.tokens.score import Floats

MOST_CLASSES = 100  # in the confusion chart: those with the most mistakes
FEW_CLASSES = 20  # these have room for their counts
LONGEST_NAME = 40
BINS = 10


def reliability(charts: Charts) -> Figure:
    """In bins of equal size, so that each dot rests on as many answers."""
    title = "Are the probabilities true? (test split)"
    axes = new_chart(
        figure := new_figure(), title, xlabel="probability given", ylabel="share right"
    )
    for result in charts.results.all:
        assert result.test.answers is not None
        truth, guess, given = (each.to_numpy() for each in result.test.answers.columns)
        if not np.isnan(given).any():
            bins = np.array_split(
                np.argsort(given, kind="stable"), np.clip(len(given) // 50, 1, BINS)
            )
            points = [(given[each].mean(), (truth == guess)[each].mean()) for each in bins]
            charts.line(axes, result.name, *np.array(points).T, markers=True)
    axes.axline((1, 1), slope=1, color="black", linewidth=0.6)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    charts.legend(figure, axes)
    return figure


def confusions(found: Evaluation) -> Counter[tuple[str, str]]:
    """How often each true label was given each label."""
    assert found.answers is not None
    pairs = zip(found.answers["truth"].to_pylist(), found.answers["guess"].to_pylist(), strict=True)
    return Counter(pairs)


def confusion_chart(counts: Counter[tuple[str, str]]) -> Figure:
    names, table = _confusion_table(counts)
    shares, few = table / table.sum(1, keepdims=True).clip(min=1), len(names) <= FEW_CLASSES
    shown = [
        name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in names
    ]
    points = 9 if few else 7
    side = (
        max(3.5, len(names) * (0.42 if few else 0.125)) + max(map(len, shown)) * points / 125 + 0.6
    )
    axes = (figure := new_figure((side, side))).add_subplot(xlabel="given", ylabel="true")
    right = np.eye(len(names), dtype=bool)
    for hidden, colours in ((~right | (table == 0), "Blues"), (right | (table == 0), "Reds")):
        # A root, and a floor, keep a single mistake from fading into the page.
        cells = np.ma.array(shares, mask=hidden)
        axes.pcolormesh(cells, cmap=colours, norm=PowerNorm(0.5, -0.02, 1.2), ec="#eee", lw=0.2)
    for row, column in np.argwhere(table) if few else ():
        ink = "white" if shares[row, column] > 0.5 else "black"
        count = f"{table[row, column]:,.0f}"
        axes.text(column + 0.5, row + 0.5, count, ha="center", va="center", color=ink, size=8)
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, shown, rotation=90, size=points, parse_math=False)
    axes.set_yticks(middles, shown, size=points, parse_math=False)
    axes.tick_params(length=0)
    axes.set(aspect="equal", ylim=(len(names), 0))
    return figure


def _confusion_table(counts: Counter[tuple[str, str]]) -> tuple[list[str], Floats]:
    """Of many classes, those that are taken for each other are put side by side."""
    mistakes = Counter[str]()
    for (truth, guess), count in counts.items():
        mistakes.update(dict.fromkeys((truth, guess), count * (truth != guess)))
    names = sorted(name for name, _ in mistakes.most_common(MOST_CLASSES))
    table = np.array([[counts[truth, guess] for guess in names] for truth in names], float)
    if len(names) <= FEW_CLASSES:
        return names, table
    shares = table / table.sum(1, keepdims=True).clip(min=1)
    distances = 2 - (shares + shares.T)[np.triu_indices(len(names), 1)]
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    return [names[place] for place in order], table[np.ix_(order, order)]
