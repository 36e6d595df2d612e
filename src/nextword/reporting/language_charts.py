"""The charts that only a language model has."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from nextword.analysis.findings import Analysis
from nextword.reporting.charts import Charts, log_perplexity, new_chart, new_figure, plain_number
from nextword.reporting.styles import GREY
from nextword.tokens.score import perplexity
from nextword.tokens.texts import Integers


@dataclass(frozen=True)
class LanguageCharts:
    charts: Charts
    analyses: dict[str, Analysis]
    token: str  # word, piece or character

    def memory(self, figure: Figure, place: int = 111) -> Figure:
        labels = {
            "xlabel": f"{self.token}s that the model may see",
            "ylabel": "perplexity of a sample",
        }
        axes = new_chart(figure, f"What older {self.token}s are worth", place, **labels)
        for name, analysis in self.analyses.items():
            found = analysis.memory.perplexity
            self.charts.line(axes, name, list(found), list(found.values()), markers=True)
        self.charts.legend(figure, axes)
        self._by_words_back(axes)
        return figure

    def gradient_reach(self) -> Figure:
        labels = {"xlabel": f"{self.token}s back", "ylabel": "median norm", "yscale": "log"}
        axes = new_chart(
            figure := new_figure(), f"The loss's gradient at earlier {self.token}s", 111, **labels
        )
        for name, analysis in self.analyses.items():
            sizes = np.maximum(analysis.memory.gradient, 1e-30)
            self.charts.line(axes, name, np.arange(len(sizes)) + 1, sizes)
        self.charts.legend(figure, axes)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 1e-9), top=2 * axes.dataLim.ymax)
        self._by_words_back(axes)
        return figure

    def by_frequency(self, seen: Integers) -> Figure:
        """`seen` is how often each test target was in the training split; 0 leaves it out."""
        labels = {
            "xlabel": f"times the {self.token} was seen in training",
            "ylabel": "test perplexity",
        }
        axes = new_chart(
            figure := new_figure(), f"Perplexity by {self.token} frequency", 111, **labels
        )
        digits = np.where(seen > 0, np.log10(np.maximum(seen, 1)).astype(int), -1)
        bands = np.unique(digits[digits >= 0])
        for result in self.charts.results.all:
            found = [perplexity(result.test.losses[digits == band]) for band in bands]
            self.charts.line(axes, result.name, bands, found, markers=True)
        self.charts.legend(figure, axes)
        axes.set_xticks(
            bands, [f"{10 ** (band % 3)}{' kMG'[band // 3].strip()}+" for band in bands]
        )
        log_perplexity(axes)
        return figure

    def _by_words_back(self, axes: Axes) -> None:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(FuncFormatter(plain_number))
        lengths = {result.run.seq_len for result in self.charts.results.networks}
        for seq_len in lengths:
            axes.axvline(seq_len, color=GREY, linestyle=":", linewidth=1)
        place = axes.get_xaxis_transform()
        axes.text(max(lengths), 0.98, "seq_len ", transform=place, color=GREY, ha="right", va="top")
