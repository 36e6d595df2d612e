"""A split as sums, for any model that can score every next word once."""

from collections.abc import Callable, Iterable
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa

from nextword.corpus.normalized import read_conditions, read_split
from nextword.corpus.text.codec import END, UNKNOWN
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import ACCURACY, LANGUAGE_METRICS
from nextword.tokens.encoding import encode_texts
from nextword.tokens.score import Flags, Score
from nextword.tokens.texts import Integers, Texts
from nextword.tokens.vocabulary import Vocabulary

BLOCK_CHARACTERS = 5000  # long enough for a stream's blocks to be nearly independent


def evaluate_next_words(
    score: Callable[[Texts], Score],
    vocabulary: Vocabulary,
    normalized: Path,
    split: str,
    seen: Callable[[Texts], Flags] | None = None,
) -> Evaluation:
    """Score a split of normalised text through the model's own vocabulary."""
    batches = (each.to_pylist() for each in read_split(normalized, split))
    labels = read_conditions(normalized, split)
    return evaluate_texts(score, vocabulary, batches, vocabulary.rules.stream, labels, seen)


def evaluate_texts(
    score: Callable[[Texts], Score],
    vocabulary: Vocabulary,
    batches: Iterable[list[str]],
    in_blocks: bool,
    labels: pa.DictionaryArray | None = None,
    seen: Callable[[Texts], Flags] | None = None,
) -> Evaluation:
    """The sums are for each text or, `in_blocks`, for each stretch of some thousand characters."""
    ids: list[Integers] = [np.array([END], np.int32)]
    spelling, lengths = [], [0]
    for batch in batches:
        encoded = encode_texts(list(map(vocabulary.tokenize, batch)), vocabulary)
        ids.append(encoded.texts.ids[1:])
        spelling.append(encoded.spelling(literal_is_free=True))
        lengths += [len(text) + 1 for text in batch]
    texts = Texts(np.concatenate(ids), vocabulary.rules.stream, vocabulary.condition_ids(labels))
    characters = np.cumsum(lengths)
    found, targets = score(texts), texts.ids[1:]
    # A word of several pieces is counted at its first, and is right only if they all are.
    is_first = vocabulary.begin_units(texts.ids[:-1], targets)
    by_token = {
        "loss": found.losses,
        "targets": is_first,
        "spelling": np.concatenate(spelling),
        "unknown": targets == UNKNOWN,
        "words": is_first & (targets != END),
    } | ({"seen": seen(texts) & is_first} if seen else {})
    if found.correct is not None:
        by_token["correct"] = correct = is_first.copy()
        correct[is_first] = np.logical_and.reduceat(found.correct, np.flatnonzero(is_first))
    edges = _blocks(texts, characters) if in_blocks else texts.bounds
    sums = {name: np.add.reduceat(each, edges[:-1], dtype=float) for name, each in by_token.items()}
    sums["characters"] = np.diff(np.interp(edges, texts.bounds, characters))
    metrics = tuple(each for each in LANGUAGE_METRICS if each != ACCURACY or "correct" in sums)
    return Evaluation(metrics, sums, found.losses)


def _blocks(texts: Texts, characters: Integers) -> Integers:
    """A stream's texts depend on each other, so it goes by blocks: the same for any tokeniser."""
    total = int(characters[-1])
    count = max(total // BLOCK_CHARACTERS, min(20, ceil(total / 250)))
    edges = np.interp(np.linspace(0, total, count + 1), characters, texts.bounds)
    return np.unique(edges.round().astype(np.int64))
