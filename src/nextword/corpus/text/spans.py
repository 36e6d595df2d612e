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
        inner, goes_on = self._is_inner[best // 2], best % 2 == 0
        follows = (self._after[best[1:]] == best[:-1, None]).any(1)
        fits = np.append(True, np.where(inner[1:], follows, ~goes_on[:-1]))
        fits[firsts] = ~inner[firsts]
        fits[lasts] &= ~goes_on[lasts]
        faulty = ~np.logical_and.reduceat(fits, firsts)
        self._search(scores, firsts[faulty], (lasts + 1 - firsts)[faulty], best)
        return best // 2

    def _search(self, scores: Array, firsts: Array, lengths: Array, best: Array) -> None:
        """Viterbi's search, of these texts side by side. It writes its paths into `best`."""
        order = np.argsort(-lengths)
        firsts, going = (
            firsts[order],
            np.searchsorted(-lengths[order], -np.arange(1, lengths.max(initial=0))),
        )
        inner, (opened, continued) = self._is_inner.repeat(2), self._after.T
        totals, came_from = np.where(inner, -np.inf, scores[firsts]), []
        for step, count in enumerate(going, 1):
            before = totals[:count]
            in_span = np.where(before[:, opened] >= before[:, continued], opened, continued)
            came_from.append(
                np.where(inner, in_span, _best_ended(before)[:, None]).astype(np.int16)
            )
            totals[:count] = (
                np.take_along_axis(before, came_from[-1], 1) + scores[firsts[:count] + step]
            )
        path = _best_ended(totals)
        for step, count in reversed(list(enumerate(going, 1))):
            best[firsts[:count] + step] = path[:count]
            path[:count] = came_from[step - 1][np.arange(count), path[:count]]
        best[firsts] = path

    @cached_property
    def _is_inner(self) -> Array:
        return np.array([tag[0] == "I" for tag in self.tags])

    @cached_property
    def _after(self) -> Array:
        """(outputs, 2): what an inner tag may follow: its span's B or I, going on."""
        own = [(f"B{tag[1:]}", tag) if tag[0] == "I" else (tag, tag) for tag in self.tags]
        return 2 * np.array([list(map(self.tags.index, pair)) for pair in own]).repeat(2, axis=0)


def _best_ended(totals: Array) -> Array:
    """In each row, the best of the outputs after which a new span may open."""
    best: Array = 2 * totals[:, 1::2].argmax(1) + 1
    return best


def by_text(items: list[Any], bounds: Array) -> list[list[Any]]:
    return [items[start:stop] for start, stop in pairwise(bounds.tolist())]
