"""A metric is a name, a direction and a function of sums, so one bootstrap serves them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each quantity, such as `loss` or `targets`, summed for each text. Some have a column a class.
Sums = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    of_totals: Callable[[Mapping[str, Any]], Any]  # takes numbers, or arrays of them
    style: str
    higher_is_better: bool = False
    digits: int = 5
    perfect: int = 1  # where higher is better

    @property
    def key(self) -> str:
        """In metrics/, where a task's F1 or accuracy is just that, however it is counted."""
        return self.name.removeprefix("macro_").removeprefix("span_").removeprefix("exact_")

    @property
    def heading(self) -> str:
        return self.title if self.title == "chrF" else self.title[0].upper() + self.title[1:]

    def of(self, sums: Sums) -> float:
        return float(
            self.of_totals({name: each.sum(0, dtype=float) for name, each in sums.items()})
        )

    def cost(self, value: float) -> float:
        return -value if self.higher_is_better else value

    def gain(self, ours: Any, theirs: Any) -> Any:
        """How much better: as a difference where higher is better, or else as a share saved."""
        return ours - theirs if self.higher_is_better else 1 - ours / theirs

    def spell_gain(self, gain: float) -> str:
        in_points = format(gain, f"z{self.style}").removesuffix("%") + " points"
        return in_points if self.higher_is_better else f"{gain:z.1%}"


PERPLEXITY = Metric(
    "perplexity", "perplexity", lambda s: np.exp(s["loss"] / s["targets"]), ".1f", digits=3
)
ACCURACY = Metric("accuracy", "accuracy", lambda s: s["correct"] / s["targets"], ".1%", True)
BITS_PER_CHAR = Metric(
    "bits_per_char",
    "bits/char",
    lambda s: (s["loss"] + s["spelling"]) / np.log(2) / s["characters"],
    ".3f",
)
UNKNOWN_RATE = Metric(
    "unknown_rate", "unknown", lambda s: s["unknown"] / np.maximum(1, s["words"]), ".2%"
)


def _macro_f1(sums: Mapping[str, Any]) -> Any:
    """The mean over those classes that some target has, or is given."""
    both = sums["true"] + sums["guessed"]
    return (2 * sums["hits"] / np.maximum(1, both)).sum(-1) / np.maximum(1, (both > 0).sum(-1))


def _span_f1(sums: Mapping[str, Any]) -> Any:
    hits, true, guessed = (np.sum(sums[name], -1) for name in ("hits", "true", "guessed"))
    return 2 * hits / np.maximum(1, true + guessed)


MACRO_F1 = Metric("macro_f1", "macro F1", _macro_f1, ".1%", True)
SPAN_F1 = Metric("span_f1", "span F1", _span_f1, ".1%", True)


def _by_sacrebleu(name: str, title: str) -> Metric:
    """Its counts for each text add up to a corpus's, which is how sacreBLEU itself resamples."""

    def of_totals(sums: Mapping[str, Any]) -> Any:
        import sacrebleu

        score = getattr(sacrebleu, name.upper())()._compute_score_from_stats
        return np.apply_along_axis(
            lambda row: score(row.tolist()).score, -1, sums[f"{name}_counts"]
        )

    return Metric(name, title, of_totals, ".1f", True, digits=2, perfect=100)


BLEU, CHRF = _by_sacrebleu("bleu", "BLEU"), _by_sacrebleu("chrf", "chrF")
EXACT = Metric("exact_accuracy", "exact", lambda s: s["correct"] / s["texts"], ".1%", True)
LANGUAGE_METRICS = (PERPLEXITY, ACCURACY, BITS_PER_CHAR, UNKNOWN_RATE)
METRICS = {each.name: each for each in (*LANGUAGE_METRICS, MACRO_F1, SPAN_F1, BLEU, CHRF, EXACT)}
