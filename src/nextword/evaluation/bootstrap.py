"""How much a metric would vary on another sample of text like the held-out one."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from nextword.evaluation.metrics import Metric, Sums
from nextword.project.errors import NextwordError
from nextword.tokens.score import Floats

RESAMPLES = 2000
FEWEST_UNITS = 10  # with fewer, a bootstrap's intervals are far too narrow to trust
MOST_UNITS = 5000  # past this, neighbours are joined: the answer is the same, and sooner


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Bootstrap:
    """Every model's metric on the same resamples, so that differences are paired."""

    metric: Metric
    units: int  # texts, or a stream's blocks
    observed: dict[str, float]
    resampled: dict[str, Floats]

    @classmethod
    def of(cls, metric: Metric, models: dict[str, Sums]) -> Bootstrap:
        units, *others = {len(each) for sums in models.values() for each in sums.values()}
        if others:
            raise NextwordError("the models were measured on different texts: run `dvc repro`")
        starts = np.arange(0, units, ceil(units / MOST_UNITS))
        random, groups = np.random.default_rng(0), len(starts)
        draws = (random.integers(groups, size=groups) for _ in range(RESAMPLES))
        times_drawn = np.array([np.bincount(drawn, minlength=groups) for drawn in draws], float)
        resampled = {
            name: metric.of_totals(
                {k: times_drawn @ np.add.reduceat(sums[k], starts) for k in sums}
            )
            for name, sums in models.items()
        }
        return cls(metric, units, {name: metric.of(models[name]) for name in models}, resampled)

    @property
    def order(self) -> list[str]:
        """The best first."""
        return sorted(self.observed, key=lambda name: self.metric.cost(self.observed[name]))

    @property
    def trusted(self) -> bool:
        return self.units >= FEWEST_UNITS

    def interval(self, name: str) -> Interval:
        return _interval(self.observed[name], self.resampled[name])

    def gain(self, name: str, other: str) -> Interval:
        observed = self.metric.gain(self.observed[name], self.observed[other])
        return _interval(observed, self.metric.gain(self.resampled[name], self.resampled[other]))

    def beats(self, name: str, other: str) -> bool:
        return self.trusted and self.gain(name, other).low > 0


def _interval(value: float, resampled: Floats) -> Interval:
    return Interval(value, *np.percentile(resampled, [2.5, 97.5]).tolist())
