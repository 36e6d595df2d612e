"""What a step of a classifier or tagger learns from, and its loss."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from nextword.corpus.text.codec import PAD, UNKNOWN
from nextword.corpus.text.passages import Passages
from nextword.corpus.text.spans import Scheme
from nextword.model.labellers import Words
from nextword.project.params import Run
from nextword.tasks.task import Batches
from nextword.tokens.batching import shuffled_groups
from nextword.tokens.store import Store
from nextword.tokens.worded import Worded

POOL_STEPS = 16  # whose examples are sorted by length together: little padding, and still a mix
SMOOTHING = {"classify": 0.1, "tag": 0.03}  # of the labels
# A word that was seen n times is read as unknown in a share k / (k + n) of the steps.
FORGETTING = {"classify": 3, "tag": 1.5}


@dataclass(frozen=True)
class Chosen:
    """To classify, all the passages of some texts. To tag, any passages."""

    passages: Passages
    by_word: bool
    counts: bool = True  # false if it is only there so that a process takes the step

    @property
    def size(self) -> int:
        rows = self.passages
        return int((rows.stop - rows.start).sum()) if self.by_word else len(np.unique(rows.text))

    def share(self, rank: int, processes: int) -> Chosen:
        owners = self.passages.start if self.by_word else self.passages.text
        mine = np.unique(owners, return_inverse=True)[1] % processes == rank
        if not mine.any():
            return replace(self, passages=self.passages[:1], counts=False)
        return replace(self, passages=self.passages[mine])


def labelled_batches(task: str, store: Store[Worded], run: Run) -> Batches:
    train, by_word = store.train, task == "tag"
    passages = Passages.of(train.bounds, run.seq_len)
    # An example is a passage to tag, or a text to classify: a run of passages either way.
    firsts = np.arange(len(passages)) if by_word else np.flatnonzero(passages.before == 0)
    counts = np.diff(firsts, append=len(passages))
    lengths = np.add.reduceat(passages.lengths, firsts)
    tokens = run.batch_tokens

    def epoch(random: np.random.Generator) -> Iterator[Chosen]:
        for chosen in shuffled_groups(lengths, tokens, POOL_STEPS, random):
            before = counts[chosen].cumsum() - counts[chosen]
            rows = np.repeat(firsts[chosen] - before, counts[chosen])
            yield Chosen(passages[rows + np.arange(len(rows))], by_word)

    targets = len(train.labels)
    step = max(1, round(min(1, tokens / train.size) * targets))
    uniform = math.log(2 * len(store.vocabulary.labels))
    return Batches(targets, step, epoch, uniform, "tokens" if by_word else "texts")


class LabelLoss(nn.Module):
    def __init__(self, task: str, network: Any, store: Store[Worded], run: Run) -> None:
        super().__init__()
        self.network, self.texts, vocabulary = network, store.train, store.vocabulary
        self.features = vocabulary.feature_ids(store.train.spellings)
        times_seen = vocabulary.all_counts[self.features[:, 0]]
        self.forgotten = FORGETTING[task] / (FORGETTING[task] + times_seen)
        self.smoothing, self.targets = SMOOTHING[task], store.train.labels
        if task == "tag":
            self.targets = Scheme(vocabulary.labels).to_outputs(self.targets)

    def forward(
        self, chosen: Chosen, state: None, random: np.random.Generator
    ) -> tuple[Tensor, None]:
        words, passages, targets = self._read(chosen, random)
        logits = self.network.scores(words, passages, len(targets))
        loss = functional.cross_entropy(
            logits, targets, reduction="sum", label_smoothing=self.smoothing
        )
        return loss * chosen.counts, None

    def _read(self, chosen: Chosen, random: np.random.Generator) -> tuple[Words, Passages, Tensor]:
        """The passages laid end to end, as if there were no others."""
        rows, lengths = chosen.passages, chosen.passages.lengths
        shifts = rows.start - rows.before - (lengths.cumsum() - lengths)
        places = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        texts, owners = np.unique(rows.text, return_inverse=True)
        moved = replace(rows, text=owners, start=rows.start - shifts, stop=rows.stop - shifts)
        distinct, ids = np.unique(self.texts.ids[places], return_inverse=True)
        features = self.features[distinct]
        # A tagger so learns to go by spelling. A classifier loses that too, or it would know each
        # text by its rarest word.
        forgotten = random.random(len(distinct)) < self.forgotten[distinct]
        features[forgotten, 0] = UNKNOWN
        if chosen.by_word:
            grid, own = rows.grid()
            labelled = grid.T[own.T]
        else:
            features[forgotten, 2:], labelled = PAD, texts
        targets = self.network.tensor(self.targets[labelled].astype(np.int64))
        return Words(self.network.spell(features), ids), moved, targets
