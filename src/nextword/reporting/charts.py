"""The report's charts. A model has one colour in all of them, and the baseline is grey."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from nextword.evaluation.bootstrap import Bootstrap
from nextword.evaluation.metrics import Metric
from nextword.reporting.results import NetworkResult, Results
from nextword.reporting.styles import BASELINE, PARENT, Style, network_styles

NARROW = (5, 3.4)  # inches, as are the next two
ROW = 0.22  # the height of a bar or of a line of the legend
LETTER = 0.08
FEW_NETWORKS = 4  # with more, a legend inside a chart would cover the lines


def curve_table(networks: list[NetworkResult]) -> pd.DataFrame:
    """For `dvc plots`."""
    rows = [
        (result.name, split, round(point.epoch, 4), round(found, 2))
        for result in networks
        for point in result.training.curve
        for split, found in (("train", point.train_perplexity), ("valid", point.valid_perplexity))
        if found is not None
    ]
    return pd.DataFrame(rows, columns=["model", "split", "epoch", "perplexity"])


def render(figure: Figure, kind: str) -> bytes:
    """The same bytes for the same figure."""
    image = io.BytesIO()
    # A label may be in a script that matplotlib's font lacks, so a browser is left to draw it.
    with (
        rc_context({"svg.hashsalt": "nextword", "svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(image, format=kind, metadata={"Date" if kind == "svg" else "Software": None})
    return image.getvalue()


def new_chart(figure: Figure, title: str, place: int = 111, **labels: str) -> Axes:
    axes = figure.add_subplot(place)
    axes.set_title(title, loc="left", fontsize=11)
    axes.set(**labels)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    return axes


def new_figure(size: tuple[float, float] = NARROW) -> Figure:
    return Figure(figsize=size, dpi=110, layout="constrained")


@dataclass(frozen=True)
class Charts:
    results: Results

    @cached_property
    def styles(self) -> dict[str, Style]:
        names = [result.name for result in self.results.networks]
        networks = zip(names, network_styles(len(names)), strict=True)
        parents = {result.name: PARENT for result in self.results.parents}
        return {self.results.baseline.name: BASELINE, **parents, **dict(networks)}

    @property
    def colours(self) -> dict[str, str]:
        return {name: style.colour for name, style in self.styles.items()}

    def overview(self, test: Bootstrap, beside: Callable[[Figure, int], object] | None) -> Figure:
        """Who won and, if there is a chart to draw beside that, why."""
        width, height = self._bars_size
        figure = new_figure((width + NARROW[0] * bool(beside), height))
        self._bars(figure, test, 121 if beside else 111)
        if beside:
            beside(figure, 122)
        return figure

    def learning(self) -> Figure:
        title = "Validation sample (dots) and training (thin)"
        axes = new_chart(figure := new_figure(), title, xlabel="epoch", ylabel="perplexity")
        for key, points in curve_table(self.results.networks).groupby(
            ["model", "split"], sort=False
        ):
            name, line = str(key[0]), (points["epoch"], points["perplexity"])
            if key[1] == "train":
                style = self.styles[name]
                axes.plot(
                    *line, color=style.colour, linestyle=style.dashes, alpha=0.45, linewidth=1
                )
            else:
                self.line(axes, name, *line, markers=True)
        self.legend(figure, axes)
        axes.set_xlim(left=0)
        log_perplexity(axes)
        return figure

    def by_epoch(self, metric: Metric, figure: Figure, place: int = 111) -> Figure:
        axes = new_chart(figure, f"Validation {metric.title}", place, xlabel="epoch")
        for result in self.results.networks:
            curve = result.training.curve
            points = [(p.epoch, p.valid_figures[metric.key]) for p in curve if p.valid_figures]
            self.line(axes, result.name, *np.array(points).T, markers=True)
        baseline = self.results.baseline
        axes.axhline(baseline.valid.main, color=self.colours[baseline.name], label=baseline.name)
        if metric.perfect == 1:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlim(left=0)
        self.legend(figure, axes)
        return figure

    def gradient_norm(self) -> Figure:
        axes = new_chart(figure := new_figure(), "Gradient norm, before clipping", xlabel="epoch")
        self._while_training(figure, axes, "gradient_norm")
        return figure

    def clipping(self) -> Figure:
        axes = new_chart(figure := new_figure(), "Share of steps that were clipped", xlabel="epoch")
        self._while_training(figure, axes, "clipped")
        axes.set_ylim(top=max(0.1, axes.get_ylim()[1]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return figure

    def _bars(self, figure: Figure, test: Bootstrap, place: int) -> None:
        title = f"Test {test.metric.title}" + ", with 95% intervals" * test.trusted
        better = "higher" if test.metric.higher_is_better else "lower"
        axes = new_chart(figure, title, place, xlabel=f"{better} is better")
        for row, (name, colour) in enumerate(self.colours.items()):
            found = test.interval(name)
            axes.barh(row, found.value, 0.6, color=colour)
            if test.trusted:
                axes.plot([found.low, found.high], [row, row], "|-", color="black", linewidth=1)
            end = found.high if test.trusted else found.value
            shown = f"{found.value:{test.metric.style}}"
            axes.annotate(shown, (end, row), (6, 0), textcoords="offset points", va="center")
        if "%" in test.metric.style:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_yticks(range(len(self.styles)), list(self.styles))
        axes.invert_yaxis()
        axes.margins(x=0.14, y=min(0.05, 0.3 / len(self.styles)))
        axes.grid(visible=False, axis="y")

    def _while_training(self, figure: Figure, axes: Axes, figure_name: str) -> None:
        for result in self.results.networks:
            points = [(p.epoch, getattr(p, figure_name)) for p in result.training.curve]
            self.line(axes, result.name, *np.array(points).T)
        self.legend(figure, axes)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)

    def line(self, axes: Axes, name: str, *points: ArrayLike, markers: bool = False) -> None:
        style = self.styles[name]
        marker = style.marker if markers else ""
        axes.plot(*points, color=style.colour, ls=style.dashes, marker=marker, ms=4, label=name)

    def legend(self, figure: Figure, axes: Axes) -> None:
        """A long one goes below the chart, and the figure grows to hold it."""
        if len(self.results.networks) <= FEW_NETWORKS and self._name_width < NARROW[0] / 3:
            axes.legend(frameon=False)
            return
        lines, names = axes.get_legend_handles_labels()
        entry = self._name_width + 0.7  # the name, and a piece of its line
        width, height = figure.get_size_inches()
        columns = max(1, int(width / entry))
        figure.set_size_inches(max(width, entry), height + ROW * ceil(len(names) / columns))
        figure.legend(
            lines,
            names,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            fontsize=9,
            columnspacing=1,
            handlelength=3,
        )

    @property
    def _name_width(self) -> float:
        return LETTER * max(map(len, self.styles))

    @property
    def _bars_size(self) -> tuple[float, float]:
        """Room for every model's bar and name."""
        return max(NARROW[0], 4 + self._name_width), max(NARROW[1], 1 + ROW * len(self.styles))


def log_perplexity(axes: Axes) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    if high < 2 * low:  # too narrow for a logarithmic axis to have any ticks
        axes.set_yscale("linear")
        return
    axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 30 * low else (1, 1.5, 2, 3, 5, 7)))
    axes.yaxis.set_major_formatter(FuncFormatter(plain_number))
    axes.yaxis.set_minor_locator(NullLocator())


def plain_number(value: float, place: int) -> str:
    return f"{value:,.10g}"
