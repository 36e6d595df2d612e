"""How much a metric would vary on another sample of text like the held-out one."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, nan

import numpy as np

from nextword.evaluation.metrics import Metric, Sums
from nextword.project.errors import NextwordError
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers

RESAMPLES = 2000
FEWEST_UNITS = 10  # with fewer, a bootstrap's intervals are far too narrow to trust
MOST_UNITS = 5000  # past this, neighbours are joined: the answer is the same, and sooner


@dataclass(frozen=True)
class Interval:
    """With too few texts to resample, the bounds are not numbers."""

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
        times_drawn = _times_drawn(len(starts)).astype(float)
        resampled = {
            name: metric.of_totals(
                {k: times_drawn @ np.add.reduceat(sums[k], starts, dtype=float) for k in sums}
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
        return self._interval(self.observed[name], self.resampled[name])

    def gain(self, name: str, other: str) -> Interval:
        observed = self.metric.gain(self.observed[name], self.observed[other])
        return self._interval(
            observed, self.metric.gain(self.resampled[name], self.resampled[other])
        )

    def beats(self, name: str, other: str) -> bool:
        return self.gain(name, other).low > 0

    def _interval(self, value: float, resampled: Floats) -> Interval:
        bounds = np.percentile(resampled, [2.5, 97.5]).tolist() if self.trusted else [nan, nan]
        return Interval(value, *bounds)


@lru_cache(1)  # each metric of a split has the same resamples
def _times_drawn(groups: int) -> Integers:
    """(resamples, groups)."""
    random = np.random.default_rng(0)
    draws = (random.integers(groups, size=groups) for _ in range(RESAMPLES))
    return np.array([np.bincount(drawn, minlength=groups) for drawn in draws], np.uint16)
