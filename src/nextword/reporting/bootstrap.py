"""How much perplexities would vary on another sample of text like the held-out one."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers, Texts

RESAMPLES = 2000
FEWEST_UNITS = 10  # with fewer, a bootstrap's intervals are far too narrow to trust
MOST_UNITS = 5000  # past this, neighbours are joined: the answer is the same, and sooner
BLOCK_TARGETS = 1000  # long enough for a stream's blocks to be nearly independent


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Bootstrap:
    """Every model's mean loss on the same resamples, so that differences are paired."""

    units: int
    observed: dict[str, float]
    resampled: dict[str, Floats]

    @classmethod
    def of(cls, texts: Texts, losses: dict[str, Floats]) -> "Bootstrap":
        starts = _unit_starts(texts)
        sizes = np.diff(starts, append=texts.size)
        sums = np.stack([np.add.reduceat(each, starts, dtype=float) for each in losses.values()])
        random = np.random.default_rng(0)
        draws = (random.integers(len(starts), size=len(starts)) for _ in range(RESAMPLES))
        means = np.stack([sums[:, drawn].sum(1) / sizes[drawn].sum() for drawn in draws], axis=1)
        observed = dict(zip(losses, sums.sum(1) / texts.size, strict=True))
        return cls(len(starts), observed, dict(zip(losses, means, strict=True)))

    @property
    def trusted(self) -> bool:
        return self.units >= FEWEST_UNITS

    def perplexity(self, name: str) -> Interval:
        return _interval(self.observed[name], self.resampled[name])

    def ratio(self, name: str, other: str) -> Interval:
        """One model's perplexity over another's."""
        return _interval(
            self.observed[name] - self.observed[other], self.resampled[name] - self.resampled[other]
        )

    def beats(self, name: str, other: str) -> bool:
        return self.trusted and self.ratio(name, other).high < 1


def _unit_starts(texts: Texts) -> Integers:
    if not texts.stream:
        return texts.bounds[: -1 : ceil((len(texts.bounds) - 1) / MOST_UNITS)]
    blocks = np.clip(texts.size // BLOCK_TARGETS, min(20, ceil(texts.size / 50)), MOST_UNITS)
    return np.linspace(0, texts.size, blocks, endpoint=False).astype(np.int64)


def _interval(loss: float, resampled: Floats) -> Interval:
    return Interval(*np.exp([loss, *np.percentile(resampled, [2.5, 97.5])]).tolist())
