"""What `auto` means for a language model: a rule of the number of training tokens and the effort.

It never asks about the machine or the clock, so a run repeats. docs/auto.md states the rule.
"""

from dataclasses import dataclass
from math import log2

from nextword.project.params import Entry, Run
from nextword.tasks.choices import Choices, multiple
from nextword.tokens.vocabulary import CHARACTERS_A_WORD, Vocabulary

BASE_READ = 2_000_000  # tokens that a run of effort 1 reads, unless one epoch is more
MOST_EPOCHS = 16  # at effort 1: a tiny corpus has no more to give
MIN_EPOCH_STEPS = 100  # a small corpus gets small batches, or it would get too few updates
RATES = {"rnn": 0.004, "gru": 0.007, "lstm": 0.008}  # at 128 units
FEW_TOKENS = 0.03  # of those in the largest small corpus: 60,000 words
LARGEST_ALPHABET = 1000  # Chinese has more characters, and they behave as words do


@dataclass(frozen=True)
class Base:
    """The choices for a small corpus, at effort 1."""

    embedding: int
    units: int
    seq_len: int
    batch_tokens: int
    tokens: int  # in the largest corpus that is still small
    safe_epochs: int  # those that need no dropout


WORDS = Base(112, 128, 24, 1024, BASE_READ, safe_epochs=1)
# A letter needs only a short vector, but the state has to hold the word that it is spelling.
LETTERS = Base(32, 256, 48, 512, CHARACTERS_A_WORD * BASE_READ, safe_epochs=4)


def base_for(vocabulary: Vocabulary) -> Base:
    spells = vocabulary.rules.tokenizer == "characters" and len(vocabulary) <= LARGEST_ALPHABET
    return LETTERS if spells else WORDS


def choose_recipe(entry: Entry, tokens: int, base: Base = WORDS) -> Run:
    choices = Choices(entry)
    settle = choices.settle

    # Time goes as the tokens read times the square of the width, which makes it go as the effort.
    stretch = entry.effort**0.5
    scale = max(1, tokens / base.tokens) ** (1 / 3) * stretch**0.5
    epochs = choices.settle_epochs(min(max(1, BASE_READ / tokens), MOST_EPOCHS) * stretch)
    settle("embedding", multiple(base.embedding * scale, 16))
    units = settle("units", multiple(base.units * scale, 16))
    seq_len = int(settle("seq_len", min(64, multiple(base.seq_len * scale ** (1 / 3), 8))))
    growth = min(max(1, multiple(tokens**0.5 * epochs**0.25, 512) / 1024), 8)
    batch = int(base.batch_tokens * growth)
    settle("batch_tokens", step_tokens(batch, seq_len, tokens))
    # On a few words, the usual steps would unlearn more of a parent than they add to it.
    caution = min(1, tokens / (FEW_TOKENS * base.tokens)) if entry.start_from else 1
    choices.settle_rate(RATES[entry.cell] * min(1, 128 / units) ** 0.5 * caution)

    # Overfitting comes with each doubling of the epochs, and sooner on a small corpus.
    repeats, smallness = log2(max(1, epochs)), (1_000_000 / tokens) ** 0.15
    settle("dropout", min(0.5, 0.06 * max(0, repeats - log2(base.safe_epochs)) * smallness))
    settle("weight_decay", min(0.5, (0.04 + 0.06 * repeats) * smallness))
    return choices.run()


def step_tokens(batch_tokens: int, seq_len: int, tokens: int) -> int:
    return min(batch_tokens, max(seq_len, tokens // MIN_EPOCH_STEPS))
