"""Exact held-out figures: the full softmax, in float32, over every target once."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import torch
from torch import Tensor

from nextword.corpus.normalized import read_split
from nextword.corpus.rules import UNKNOWN_WORD
from nextword.model.devices import rows_per_chunk
from nextword.model.folder import TrainedModel
from nextword.model.network import LanguageModel
from nextword.tokens.batching import exact_windows
from nextword.tokens.store import encode, split_words
from nextword.tokens.texts import Texts, Window
from nextword.tokens.vocabulary import END, UNKNOWN

BATCH_TOKENS = 4096
SEQ_LEN = 64


@dataclass(frozen=True)
class Score:
    loss: float  # in nats, summed over the targets
    correct: int
    targets: int

    @property
    def perplexity(self) -> float:
        return math.exp(self.loss / self.targets)


@dataclass(frozen=True)
class Evaluation:
    perplexity: float
    accuracy: float
    bits_per_char: float
    unknown_rate: float
    targets: int
    characters: int


def evaluate(model: TrainedModel, normalized: Path, split: str) -> Evaluation:
    """Score a split of normalised text through the model's own vocabulary."""
    vocabulary = model.vocabulary
    ids = [np.array([END], np.int32)]
    spelling, characters = 0.0, 0
    for batch in read_split(normalized, split):
        words = split_words(batch, vocabulary.rules)
        ids.append(encode(words, vocabulary).flatten().to_numpy())
        unknown = words.flatten().filter(ids[-1][ids[-1] != END] == UNKNOWN).to_pylist()
        # A literal <unk> was predicted as written: there is nothing more to spell.
        spelling += vocabulary.spelling.cost(word for word in unknown if word != UNKNOWN_WORD)
        characters += pc.sum(pc.utf8_length(batch)).as_py() + len(batch)
    texts = Texts(np.concatenate(ids), vocabulary.rules.stream)
    total = score(model.network, texts, exact_windows(texts, BATCH_TOKENS, SEQ_LEN))
    return Evaluation(
        perplexity=total.perplexity,
        accuracy=total.correct / total.targets,
        bits_per_char=(total.loss + spelling) / math.log(2) / characters,
        unknown_rate=int((texts.ids == UNKNOWN).sum()) / max(1, int((texts.ids != END).sum())),
        targets=total.targets,
        characters=characters,
    )


def headline_metrics(valid: Evaluation, test: Evaluation) -> dict[str, float]:
    """Few enough, and short enough, for `dvc metrics show` to fit a terminal."""
    return {
        "valid_perplexity": round(valid.perplexity, 3),
        "test_perplexity": round(test.perplexity, 3),
        "test_accuracy": round(test.accuracy, 5),
        "test_bits_per_char": round(test.bits_per_char, 5),
        "test_unknown_rate": round(test.unknown_rate, 5),
    }


@torch.no_grad()
def score(network: LanguageModel, texts: Texts, windows: Iterable[Window]) -> Score:
    network.eval()
    loss, correct, count, state = 0.0, 0, 0, None
    for window in windows:
        batch = texts.read(window)
        features, state = network(batch, None if window.fresh else state)
        its_loss, its_correct = _judge(network, features, network.tensor(batch.targets))
        loss, correct, count = loss + its_loss, correct + its_correct, count + window.size
    return Score(loss, correct, count)


def _judge(network: LanguageModel, features: Tensor, targets: Tensor) -> tuple[float, int]:
    """The targets' total loss, and how many of them were the likeliest word."""
    weight, bias = network.output_layer()
    rows = rows_per_chunk(weight)
    # One buffer for every chunk: fresh pages cost as much as the softmax itself.
    buffer = features.new_empty(min(rows, len(targets)), len(weight))
    losses, correct = [], 0
    for inputs, wanted in zip(features.split(rows), targets.split(rows), strict=True):
        logits = torch.mm(inputs, weight.T, out=buffer[: len(inputs)]).add_(bias)
        log_probabilities = torch.log_softmax(logits, 1, out=logits)
        losses.append(-log_probabilities.gather(1, wanted[:, None])[:, 0])
        # Guessing "some unknown word" is not guessing the word.
        on_top = (-losses[-1] == log_probabilities.amax(1)) & (wanted != UNKNOWN)
        # argmax is slow, so it only settles ties among those.
        correct += int((log_probabilities[on_top].argmax(1) == wanted[on_top]).sum())
    return float(torch.cat(losses).cpu().double().sum()), correct
