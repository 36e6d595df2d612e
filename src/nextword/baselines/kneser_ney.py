"""An interpolated modified Kneser-Ney model (Chen and Goodman, 1998), on sorted arrays.

A context is named by its place in its level's sorted keys. The key of a context is that of the
context one word shorter, joined to its earliest word; an n-gram's is its context joined to its
last word. So every key fits in one integer, and every lookup is a binary search.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from nextword.corpus.text.codec import END, START, UNKNOWN
from nextword.tokens.score import Flags, Floats, Score
from nextword.tokens.texts import Integers, Texts

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # where a corpus is too small or too regular to estimate them
RUNS, SHORTEST_RUN = 1000, 500  # long, so that few n-grams span the joins of a sampled corpus
QUERY_TARGETS = 1_000_000
NONE = -1


@dataclass(frozen=True)
class Level:
    """All that is known of the contexts of one length."""

    contexts: Integers  # sorted keys
    grams: Integers  # sorted keys
    likeliest: Integers  # each context's likeliest next word
    left_over: Floats  # each context's share for the level below
    shares: Floats  # each n-gram's own, before that is added


@dataclass(frozen=True)
class _Estimated:
    level: Level
    best: Floats  # the probability of each context's likeliest word
    probabilities: Floats  # each n-gram's, interpolated


@dataclass(frozen=True)
class Ngram:
    words: int
    levels: list[Level]
    _sums: dict[bytes, list[Floats]] = field(default_factory=dict)  # kept for `share_of`

    @classmethod
    def fit(cls, texts: Texts, words: int, order: int) -> Ngram:
        counted = _count(texts, words, order)
        levels, below = [], None
        while counted:
            below = _estimate(counted.pop(0), words, below)
            levels.append(below.level)
        return cls(words, levels)

    @property
    def size(self) -> int:
        return sum(len(level.grams) for level in self.levels)

    def score(self, texts: Texts) -> Score:
        losses, correct = [], []
        for first in range(0, texts.size, QUERY_TARGETS):
            places = np.arange(first, min(first + QUERY_TARGETS, texts.size))
            targets = texts.ids[places + 1]
            probabilities, likeliest = self._query(texts, places)
            losses.append(-np.log(probabilities))
            correct.append((likeliest == targets) & (targets != UNKNOWN))
        return Score(np.concatenate(losses), np.concatenate(correct))

    def share_of(self, chosen: Flags, texts: Texts) -> Floats:
        """At each target, the chance that it is one of the `chosen` words."""
        key = chosen.tobytes()
        if key not in self._sums:
            self._sums[key] = [
                np.bincount(each.grams // self.words, each.shares * chosen[each.grams % self.words])
                for each in self.levels
            ]
        found = np.full(texts.size, chosen[END:].mean())
        matches = self._contexts(texts, np.arange(texts.size))
        for (level, rows, context), sums in zip(matches, self._sums[key], strict=True):
            found[rows] = sums[context] + level.left_over[context] * found[rows]
        return found

    def following(self, histories: Integers) -> Floats:
        """(rows, steps) of ids, from a text's start or enough of them, to (rows, words)."""
        found = np.full((len(histories), self.words), 1 / (self.words - END), np.float32)
        found[:, :END] = 0
        steps = histories.shape[1]
        texts = Texts(np.where(histories == START, END, histories).ravel(), stream=True)
        matches = self._contexts(texts, np.arange(steps - 1, histories.size, steps))
        for level, rows, context in islice(matches, steps + 1):
            found[rows] *= level.left_over[context, None]
            firsts, lasts = (
                np.searchsorted(level.grams, c * self.words) for c in (context, context + 1)
            )
            for row, first, last in zip(rows, firsts, lasts, strict=True):
                found[row, level.grams[first:last] % self.words] += level.shares[first:last]
        return found

    def _query(self, texts: Texts, places: Integers) -> tuple[Floats, Integers]:
        probabilities = np.full(len(places), 1 / (self.words - END))
        likeliest = np.full(len(places), END)
        for level, rows, context in self._contexts(texts, places):
            gram = _find(level.grams, context * self.words + texts.ids[places[rows] + 1])
            own = np.where(gram == NONE, 0, level.shares[gram])
            probabilities[rows] = own + level.left_over[context] * probabilities[rows]
            likeliest[rows] = level.likeliest[context]
        return probabilities, likeliest

    def _contexts(
        self, texts: Texts, places: Integers
    ) -> Iterator[tuple[Level, Integers, Integers]]:
        """Each level, the targets whose context it has, and those contexts."""
        rows = np.arange(len(places))
        context: Integers = np.zeros(len(places), np.int64)
        for length, level in enumerate(self.levels):
            if length:
                going = _reaches(texts, places[rows], length)
                rows, context = rows[going], context[going]
                keys = context * self.words + texts.ids[places[rows] - length + 1]
                context = _find(level.contexts, keys)
                rows, context = rows[context != NONE], context[context != NONE]
            yield level, rows, context


def within(texts: Texts, tokens: int) -> Texts:
    """The texts, or if they are over `tokens`, runs of tokens from all through the corpus."""
    if texts.size <= tokens:
        return texts
    length = max(SHORTEST_RUN, tokens // RUNS)
    starts = 1 + np.linspace(0, texts.size - length, tokens // length).astype(int)
    runs = (texts.ids[start : start + length] for start in starts)
    return replace(texts, ids=np.concatenate([texts.ids[:1], *runs]))


@dataclass(frozen=True)
class _Counted:
    contexts: Integers
    grams: Integers
    counts: Integers
    shorter: Integers  # each n-gram less its earliest word, as a place in the level below


def _count(texts: Texts, words: int, order: int) -> list[_Counted]:
    places = np.arange(texts.size, dtype=np.int32)
    context, gram = np.zeros(texts.size, np.int64), np.zeros(texts.size, np.int64)
    contexts = np.zeros(1, np.int64)
    levels: list[_Counted] = []
    for length in range(order):
        if length:
            going = _reaches(texts, places, length)
            if not going.any():
                break
            places, context, gram = places[going], context[going], gram[going]
            keys = context * words + texts.ids[places - length + 1]
            contexts, context = np.unique(keys, return_inverse=True)
        below = gram
        keys = context * words + texts.ids[places + 1]
        grams, gram, counts = np.unique(keys, return_inverse=True, return_counts=True)
        shorter = np.empty(len(grams), np.int32)
        shorter[gram] = below
        if levels:
            # Kneser-Ney's idea: a shorter n-gram counts each word before it once, however often
            # that came. One that opens a text has no word before it, and keeps its plain count.
            repeats = np.bincount(shorter, counts - 1, len(levels[-1].counts))
            levels[-1].counts[:] -= repeats.astype(np.int32)
        levels.append(_Counted(contexts, grams, counts.astype(np.int32), shorter))
    return levels


def _estimate(counted: _Counted, words: int, below: _Estimated | None) -> _Estimated:
    context, word = np.divmod(counted.grams, words)
    discounts = _discounts(counted.counts)[np.minimum(counted.counts, 3) - 1]
    totals = np.bincount(context, counted.counts)
    left_over = np.bincount(context, discounts) / totals
    lower = below.probabilities[counted.shorter] if below else 1 / (words - END)
    shares = (counted.counts - discounts) / totals[context]
    probabilities = shares + left_over[context] * lower

    # The likeliest word was either seen here, or is the likeliest of the level below.
    best = np.maximum.reduceat(probabilities, np.flatnonzero(np.diff(context, prepend=-1)))
    likeliest = np.empty(len(best), np.int32)
    on_top = np.flatnonzero(probabilities == best[context])[::-1]  # a tie goes to the lowest id
    likeliest[context[on_top]] = word[on_top]
    if below:
        parent = counted.contexts // words
        inherited = left_over * below.best[parent]
        likeliest = np.where(inherited > best, below.level.likeliest[parent], likeliest)
        best = np.maximum(best, inherited)
    narrow = [part.astype(np.float32) for part in (left_over, shares, best, probabilities)]
    return _Estimated(Level(counted.contexts, counted.grams, likeliest, *narrow[:2]), *narrow[2:])


def _discounts(counts: Integers) -> Floats:
    """What is taken from a count of 1, of 2, and of 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if seen.all():
        count = np.arange(1, 4)
        estimate: Floats = (
            count - (count + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
        )
        if (estimate > 0).all():
            return estimate
    return np.array(FALLBACK_DISCOUNTS)


def _reaches(texts: Texts, places: Integers, length: int) -> Flags:
    """Whether contexts one word short of `length` can grow. The end token stands for <start>."""
    reaches = places >= length - 1
    if length > 1 and not texts.stream:
        reaches &= texts.ids[places - length + 2] != END
    return reaches


def _find(sorted_keys: Integers, keys: Integers) -> Integers:
    order = np.argsort(keys)  # searches in order stay in the cache
    places = np.empty_like(order)
    places[order] = np.searchsorted(sorted_keys, keys[order]).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, NONE)
