"""What `auto` means for a translator: a rule of the number of training tokens and the effort.

docs/auto.md states it.
"""

from dataclasses import dataclass
from math import log2

from nextword.project.params import Cell, Entry, Run
from nextword.tasks.choices import Choices, multiple
from nextword.tasks.language_recipe import LETTERS, MIN_EPOCH_STEPS, base_for
from nextword.tokens.pair_store import Pairs
from nextword.tokens.store import Store

MOST_EPOCHS = 16  # at effort 1
LARGEST_BATCH = 8192


@dataclass(frozen=True)
class Start:
    """The choices for a small corpus, at effort 1."""

    embedding: int
    units: int
    read: int  # tokens, over all the epochs
    rates: dict[Cell, float]
    dropout: float  # for each doubling of the epochs
    most_decay: float


OF_WORDS = Start(192, 144, 1_650_000, {"rnn": 0.003, "gru": 0.005, "lstm": 0.006}, 0.07, 0.5)
OF_LETTERS = Start(96, 112, 6_000_000, {"rnn": 0.003, "gru": 0.005, "lstm": 0.008}, 0.01, 0.1)


def choose_translation_recipe(entry: Entry, store: Store[Pairs]) -> Run:
    start = OF_LETTERS if base_for(store.vocabulary) == LETTERS else OF_WORDS
    choices, tokens = Choices(entry), int(store.train.lengths.sum())
    stretch = entry.effort**0.5
    scale = max(1, tokens / start.read) ** (1 / 3) * stretch**0.5
    epochs = choices.settle_epochs(min(max(2, start.read / tokens), MOST_EPOCHS) * stretch)
    choices.settle("embedding", multiple(start.embedding * scale, 16))
    units = choices.settle("units", multiple(start.units * scale, 16))
    choices.settle("seq_len", 1)  # of no use: a pair is always read whole
    batch = min(1024 * max(1, tokens / 1e6) ** 0.5, tokens / MIN_EPOCH_STEPS * 2, LARGEST_BATCH)
    choices.settle("batch_tokens", multiple(batch, 32))
    choices.settle_rate(start.rates[entry.cell] * min(1, start.units / units) ** 0.5)
    overfitting = log2(max(1, epochs)) * (start.read / 4 / tokens) ** 0.2
    choices.settle("dropout", min(0.45, start.dropout * overfitting))
    choices.settle("weight_decay", min(max(0.1, epochs / 32), start.most_decay))
    return choices.run()
