"""What a step of a translator learns from, and its loss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from nextword.corpus.text.codec import PAD, UNKNOWN
from nextword.model.translator import TranslatorNetwork
from nextword.project.params import Run
from nextword.tasks.language import SWAPS_PER_DROPOUT, WordLoss, swap_words
from nextword.tasks.task import Batches
from nextword.tokens.batching import rounded_up, shuffled_groups
from nextword.tokens.copying import Copying
from nextword.tokens.pair_store import Pairs
from nextword.tokens.score import Flags
from nextword.tokens.store import Store
from nextword.tokens.texts import Batch, Integers
from nextword.tokens.vocabulary import Vocabulary

POOL_STEPS = 256  # whose pairs are sorted by length together, on both sides
HIDING = 10  # a word that was seen n times is hidden in a share k / (k + n) of the steps


@dataclass(frozen=True)
class SomePairs:
    rows: Integers
    size: int  # their targets
    counts: bool = True  # false if it is only there so that a process takes the step

    def share(self, rank: int, processes: int) -> SomePairs:
        mine = self.rows[rank::processes]
        return replace(self, rows=mine if len(mine) else self.rows[:1], counts=bool(len(mine)))


def pair_batches(store: Store[Pairs], run: Run) -> Batches:
    train = store.train
    sources, targets = np.diff(train.sources.bounds), np.diff(train.targets.bounds)
    # A target's token takes twice the work, or more.
    lengths = rounded_up(np.maximum(targets, sources // 2))

    def epoch(random: np.random.Generator) -> Iterator[SomePairs]:
        for rows in shuffled_groups(lengths, run.batch_tokens, POOL_STEPS, random, sources):
            yield SomePairs(rows, int(targets[rows].sum()))

    step = max(1, round(min(1, run.batch_tokens / lengths.sum()) * train.size))
    uniform, pieces = math.log(store.vocabulary.predicted_words), store.vocabulary.pieces_a_word
    return Batches(train.size, step, epoch, uniform, targets_a_unit=pieces)


class TranslationLoss(WordLoss):
    """Teacher forcing, as for a language model that has read the source."""

    network: TranslatorNetwork
    smoothing = 0.1  # it costs a little perplexity, and gains BLEU

    def __init__(self, network: TranslatorNetwork, store: Store[Pairs], run: Run) -> None:
        super().__init__(network, store.vocabulary, run)
        self.pairs, copying = store.train, Copying(store.vocabulary)
        self.twins, self.sides = copying.twins(), (copying.source, copying.target)
        self.hidden = HIDING / (HIDING + copying.source.all_counts)

    def forward(
        self, some: SomePairs, state: None, random: np.random.Generator
    ) -> tuple[Tensor, None]:
        sources = _padded(self.pairs.sources.whole(some.rows))
        targets = _padded(self.pairs.targets.whole(some.rows))
        targets = self._hide_twins(sources, targets, random)
        targets = swap_words(targets, SWAPS_PER_DROPOUT * self.network.dropout.p, random)
        features, _ = self.network.read_pairs(sources, targets)
        return self.of_features(features, targets.targets, random) * some.counts, None

    def _hide_twins(self, sources: Batch, targets: Batch, random: np.random.Generator) -> Batch:
        """A rare word that both sides have is at times unknown to both, which teaches copying.

        This changes the inputs in place.
        """
        ours, theirs = map(_whole_words, (sources.inputs, targets.inputs), self.sides)
        chosen = ours & (random.random(ours.shape) < self.hidden[sources.inputs])
        for step, row in np.argwhere(chosen & (self.twins[sources.inputs] > UNKNOWN)):
            same = theirs[:, row] & (
                targets.inputs[:, row] == self.twins[sources.inputs[step, row]]
            )
            if same.any():
                sources.inputs[step, row] = targets.inputs[same, row] = UNKNOWN
        following = np.roll(targets.inputs, -1, axis=0).ravel()[targets.positions]
        return replace(targets, targets=np.where(following == UNKNOWN, UNKNOWN, targets.targets))


def _padded(batch: Batch) -> Batch:
    extra = rounded_up(len(batch.inputs)) - len(batch.inputs)
    return replace(batch, inputs=np.pad(batch.inputs, [(0, extra), (0, 0)], constant_values=PAD))


def _whole_words(ids: Integers, vocabulary: Vocabulary) -> Flags:
    """(steps, rows): false for a piece that the next one goes on from."""
    if not vocabulary.subwords:
        return np.ones(ids.shape, bool)
    return ~vocabulary.pieces.joins[np.roll(ids, -1, axis=0)]
