"""What `auto` means for a classifier or tagger: a rule of the training split's size and the effort.

docs/auto.md states it.
"""

from dataclasses import dataclass
from math import log2

from nextword.project.params import Entry, Run
from nextword.tasks.choices import Choices, multiple
from nextword.tokens.store import Store
from nextword.tokens.worded import Worded

FEWEST_EPOCHS, MOST_EPOCHS = 2, 16  # at effort 1
LARGE = 4_000_000  # words, past which the network grows
MIN_EPOCH_STEPS = 30
TEXTS_A_STEP = 16  # at least, where the limit on the batch allows
LARGEST_BATCH = 4096
GENTLER = (2 / 3, 3 / 5)  # from a parent; the labels are new, so there is more to learn
SLOWER = {"rnn": 0.5, "gru": 1, "lstm": 1}


@dataclass(frozen=True)
class Start:
    """The choices for a small corpus, at effort 1."""

    embedding: int
    units: int
    batch_tokens: int
    learning_rate: float
    weight_decay: float
    read: int  # words, over all the epochs


STARTS = {
    "classify": Start(192, 96, 512, 0.004, 0.02, 1_000_000),
    "tag": Start(64, 96, 768, 0.01, 0.05, 2_200_000),
}


def choose_labelling_recipe(task: str, entry: Entry, store: Store[Worded]) -> Run:
    start, words, choices = STARTS[task], store.train.size, Choices(entry, GENTLER)
    stretch = entry.effort**0.5
    scale = max(1, words / LARGE) ** (1 / 3) * stretch**0.5
    usual = min(max(FEWEST_EPOCHS, start.read / words), MOST_EPOCHS)
    epochs = choices.settle_epochs(usual * stretch)
    choices.settle("embedding", multiple(start.embedding * scale, 16))
    units = choices.settle("units", multiple(start.units * scale, 16))
    choices.settle("seq_len", 128)
    batch = start.batch_tokens * max(1, words / 400_000) ** 0.5
    if task == "classify":
        batch = max(batch, TEXTS_A_STEP * words / len(store.train))
    choices.settle("batch_tokens", multiple(min(batch, LARGEST_BATCH, words / MIN_EPOCH_STEPS), 32))
    narrowing = min(1, start.units / units) ** 0.5
    choices.settle_rate(start.learning_rate * SLOWER[entry.cell] * narrowing)
    choices.settle("dropout", min(0.4, (0.12 if entry.start_from else 0.08) * log2(max(1, epochs))))
    choices.settle("weight_decay", start.weight_decay)
    return choices.run()
