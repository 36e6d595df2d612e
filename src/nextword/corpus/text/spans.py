"""Tags that mark spans, such as B-PER and I-PER, and a network's scores as well-formed tags."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

OUTSIDE = "O"
SPAN_TAG = re.compile(r"([BIESLU])(?:[-_](.+))?")

Array = NDArray[Any]


def mark_spans(tags: Iterable[str]) -> bool:
    """Whether these, a corpus's distinct tags, are of IOB1, BIO, BIOES or BILOU."""
    found = [SPAN_TAG.fullmatch(tag) for tag in tags if tag != OUTSIDE]
    return all(found) and any(each and each[1] in "BISU" for each in found)


def spans_of(tags: Sequence[str]) -> list[tuple[int, int, str]]:
    """Each span's start, stop and kind, by conlleval's rules, which take any of the schemes."""
    spans: list[tuple[int, int, str]] = []
    is_open = False
    for place, tag in enumerate(tags):
        prefix, kind = tag[0], tag[2:]
        if is_open and prefix in "IEL" and kind == spans[-1][2]:
            spans[-1] = spans[-1][0], place + 1, kind
        elif tag != OUTSIDE:
            spans.append((place, place + 1, kind))
        is_open = prefix in "BI"
    return spans


def as_bio(tags: Sequence[str]) -> list[str]:
    found = [OUTSIDE] * len(tags)
    for start, stop, kind in spans_of(tags):
        suffix = f"-{kind}" if kind else ""
        found[start:stop] = ["B" + suffix, *["I" + suffix] * (stop - start - 1)]
    return found


@dataclass(frozen=True)
class Scheme:
    """For spans, a network has two outputs for each BIO tag: the span goes on, or it ends here.

    Learning where spans end makes it better at where they begin.
    """

    tags: tuple[str, ...]

    @cached_property
    def has_spans(self) -> bool:
        return mark_spans(self.tags)

    @property
    def outputs(self) -> int:
        return len(self.tags) * (2 if self.has_spans else 1)

    def to_outputs(self, tags: Array) -> Array:
        """For the well-formed tags of whole texts, end to end, as places in `self.tags`."""
        if not self.has_spans:
            return tags
        outputs: Array = 2 * tags + ~np.append(self._is_inner[tags[1:]], False)
        return outputs

    def best_tags(self, scores: Array, bounds: Array) -> Array:
        """(words, outputs) to each word's tag. Text `i` is from `bounds[i]` to `bounds[i + 1]`."""
        best: Array = scores.argmax(1)
        if not self.has_spans or not len(best):
            return best
        # Most texts' likeliest outputs already fit together, and then no search can do better.
        lengths = np.diff(bounds)
        firsts, lasts = bounds[:-1][lengths > 0], bounds[1:][lengths > 0] - 1
        fits = np.append(True, self._may_follow[best[:-1], best[1:]])
        fits[firsts] = self._may_open[best[firsts]]
        fits[lasts] &= best[lasts] % 2 == 1
        faulty = np.flatnonzero(~np.logical_and.reduceat(fits, firsts))
        for first, last in zip(firsts[faulty].tolist(), lasts[faulty].tolist(), strict=True):
            best[first : last + 1] = self._best_path(scores[first : last + 1])
        return best // 2

    def _best_path(self, scores: Array) -> list[int]:
        """Viterbi's search, for one text."""
        barred = np.where(self._may_follow.T, 0, -np.inf).astype(scores.dtype)
        totals = [np.where(self._may_open, scores[0], -np.inf)]
        for row in scores[1:]:
            totals.append((totals[-1] + barred).max(1) + row)
        path = [int(2 * totals.pop()[1::2].argmax() + 1)]
        for total in reversed(totals):
            path.append(int((total + barred[path[-1]]).argmax()))
        return path[::-1]

    @cached_property
    def _is_inner(self) -> Array:
        return np.array([tag[0] == "I" for tag in self.tags])

    @cached_property
    def _may_open(self) -> Array:
        return ~self._is_inner.repeat(2)

    @cached_property
    def _may_follow(self) -> Array:
        """(output, the next one)."""
        inner = np.array([f"I{tag[1:]}" if tag != OUTSIDE else "" for tag in self.tags])
        goes_on = (inner[:, None] == np.array(self.tags)).repeat(2, axis=1)
        ends = np.broadcast_to(self._may_open, goes_on.shape)
        return np.stack([goes_on, ends], axis=1).reshape(self.outputs, self.outputs)


def by_text(items: list[Any], bounds: Array) -> list[list[Any]]:
    return [items[start:stop] for start, stop in pairwise(bounds.tolist())]
