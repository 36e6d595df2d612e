"""The report's charts. A model has one colour in all of them, and the baseline is grey."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from nextword.reporting.bootstrap import Bootstrap
from nextword.reporting.results import NetworkResult, Results
from nextword.tokens.score import perplexity
from nextword.tokens.texts import Integers

GREY = "#7f7f7f"
PALETTE = [colour for n in range(10) if (colour := to_hex(colormaps["tab10"](n))) != GREY]
NARROW = (5, 3.4)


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
    with rc_context({"svg.hashsalt": "nextword"}):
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

    @property
    def colours(self) -> dict[str, str]:
        networks = {r.name: PALETTE[n % len(PALETTE)] for n, r in enumerate(self.results.networks)}
        return {self.results.baseline.name: GREY, **networks}

    def overview(self, test: Bootstrap) -> Figure:
        """Who won, and why."""
        figure = new_figure((2 * NARROW[0], NARROW[1]))
        self._perplexities(figure, test, 121)
        self._memory(figure, 122)
        return figure

    def perplexities(self, test: Bootstrap) -> Figure:
        return self._perplexities(new_figure(), test, 111)

    def memory(self) -> Figure:
        return self._memory(new_figure(), 111)

    def learning(self) -> Figure:
        title = "Validation sample (dots) and training (thin)"
        axes = new_chart(figure := new_figure(), title, xlabel="epoch", ylabel="perplexity")
        for key, points in curve_table(self.results.networks).groupby(
            ["model", "split"], sort=False
        ):
            name, line = str(key[0]), (points["epoch"], points["perplexity"])
            if key[1] == "train":
                axes.plot(*line, color=self.colours[name], alpha=0.45, linewidth=1)
            else:
                self._line(axes, name, *line, marker="o")
        axes.set_xlim(left=0)
        _log_perplexity(axes)
        return figure

    def gradient_reach(self) -> Figure:
        labels = {"xlabel": "words back", "ylabel": "median norm", "yscale": "log"}
        axes = new_chart(
            figure := new_figure(), "The loss's gradient at earlier words", 111, **labels
        )
        for result in self.results.networks:
            sizes = np.maximum(result.analysis.memory.gradient, 1e-30)
            self._line(axes, result.name, np.arange(len(sizes)) + 1, sizes)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 1e-9), top=2 * axes.dataLim.ymax)
        self._by_words_back(axes)
        return figure

    def gradient_norm(self) -> Figure:
        axes = new_chart(figure := new_figure(), "Gradient norm, before clipping", xlabel="epoch")
        self._while_training(axes, "gradient_norm")
        return figure

    def clipping(self) -> Figure:
        axes = new_chart(figure := new_figure(), "Share of steps that were clipped", xlabel="epoch")
        self._while_training(axes, "clipped")
        axes.set_ylim(top=max(0.1, axes.get_ylim()[1]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return figure

    def by_frequency(self, seen: Integers) -> Figure:
        """`seen` is how often each test target was in the training split; 0 leaves it out."""
        labels = {"xlabel": "times the word was seen in training", "ylabel": "test perplexity"}
        axes = new_chart(figure := new_figure(), "Perplexity by word frequency", 111, **labels)
        digits = np.where(seen > 0, np.log10(np.maximum(seen, 1)).astype(int), -1)
        bands = np.unique(digits[digits >= 0])
        for result in self.results.all:
            found = [perplexity(result.test.losses[digits == band]) for band in bands]
            self._line(axes, result.name, bands, found, marker="o")
        axes.set_xticks(
            bands, [f"{10 ** (band % 3)}{' kMG'[band // 3].strip()}+" for band in bands]
        )
        _log_perplexity(axes)
        return figure

    def _perplexities(self, figure: Figure, test: Bootstrap, place: int) -> Figure:
        title = "Test perplexity" + ", with 95% intervals" * test.trusted
        axes = new_chart(figure, title, place, xlabel="lower is better")
        for row, (name, colour) in enumerate(self.colours.items()):
            found = test.perplexity(name)
            axes.barh(row, found.value, 0.6, color=colour)
            if test.trusted:
                axes.plot([found.low, found.high], [row, row], "|-", color="black", linewidth=1)
            end = found.high if test.trusted else found.value
            axes.text(end, row, f"  {found.value:.1f}", verticalalignment="center")
        axes.set_yticks(range(len(self.colours)), self.colours)
        axes.invert_yaxis()
        axes.margins(x=0.14)
        axes.grid(visible=False, axis="y")
        return figure

    def _memory(self, figure: Figure, place: int) -> Figure:
        labels = {"xlabel": "words that the model may see", "ylabel": "perplexity of a sample"}
        axes = new_chart(figure, "What older words are worth", place, **labels)
        for result in self.results.networks:
            found = result.analysis.memory.perplexity
            self._line(axes, result.name, list(found), list(found.values()), marker="o")
        self._by_words_back(axes)
        return figure

    def _while_training(self, axes: Axes, figure_name: str) -> None:
        for result in self.results.networks:
            points = [(p.epoch, getattr(p, figure_name)) for p in result.training.curve]
            self._line(axes, result.name, *np.array(points).T)
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=0)

    def _by_words_back(self, axes: Axes) -> None:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(FuncFormatter(_plain))
        for seq_len in {result.run.seq_len for result in self.results.networks}:
            axes.axvline(seq_len, color=GREY, linestyle=":", linewidth=1)
            place = axes.get_xaxis_transform()
            axes.text(seq_len, 0.98, "seq_len ", transform=place, color=GREY, ha="right", va="top")

    def _line(self, axes: Axes, name: str, *points: ArrayLike, marker: str = "") -> None:
        axes.plot(*points, marker=marker, markersize=4, color=self.colours[name], label=name)
        axes.legend(frameon=False)


def _log_perplexity(axes: Axes) -> None:
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    if high < 2 * low:  # too narrow for a logarithmic axis to have any ticks
        axes.set_yscale("linear")
        return
    axes.yaxis.set_major_locator(LogLocator(subs=(1,) if high > 30 * low else (1, 1.5, 2, 3, 5, 7)))
    axes.yaxis.set_major_formatter(FuncFormatter(_plain))
    axes.yaxis.set_minor_locator(NullLocator())


def _plain(value: float, place: int) -> str:
    return f"{value:,.10g}"
