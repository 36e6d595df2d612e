"""How a model's continuations of held-out texts compare with the real ones."""

from collections import defaultdict
from itertools import count

import numpy as np
from sacrebleu import corpus_bleu

from nextword.analysis.findings import Quality
from nextword.corpus.text.codec import END, UNKNOWN
from nextword.decoding.constraints import Constraints
from nextword.decoding.decoder import Decoder
from nextword.decoding.ensemble import Ensemble
from nextword.model.predictor import Predictor
from nextword.project.params import Decoding
from nextword.tokens.overlap import find_passages
from nextword.tokens.store import Store
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary

# The model's own distribution, fixed so that the figures of two projects can be compared.
DECODING = Decoding(temperature=1, max_words=40)
PROMPT_WORDS = 5
BLEU_WORDS = 4
COPIED_WORDS = 5

Rows = list[list[int]]


def measure_quality(
    predictor: Predictor, store: Store, most: int, seed: int
) -> tuple[Quality, Quality] | tuple[None, None]:
    """The figures of the model's continuations, and of the real ones."""
    texts, random = store.valid, np.random.default_rng(seed)
    lengths = np.diff(texts.bounds) - 1
    given = min(PROMPT_WORDS, int(lengths.max()) // 2)
    if not given:
        return None, None
    shortest = min(given + BLEU_WORDS, int(lengths.max()))
    chosen = random.permutation(np.flatnonzero(lengths >= shortest))[:most]
    whole = [texts.ids[texts.bounds[n] + 1 : texts.bounds[n + 1]].tolist() for n in chosen]
    prompts = np.array([[store.vocabulary.opening, *ids[:given]] for ids in whole])
    decoder = Decoder(Ensemble(predictor), DECODING, Constraints(store.vocabulary, DECODING))
    written = [list(each.ids) for each in decoder.sample(prompts, random)]
    real = [_first_words(ids[given:], store.vocabulary) for ids in whole]
    return compare(written, real, store), compare(real, real, store)


def compare(written: Rows, real: Rows, store: Store) -> Quality:
    numbers = defaultdict[str, int](count().__next__)
    ours, theirs = (
        [[numbers[word] for word in store.vocabulary.units(row)] for row in rows]
        for rows in (written, real)
    )
    run = round(COPIED_WORDS * store.vocabulary.pieces_a_word)
    return Quality(
        texts=len(real),
        bleu=bleu(ours, theirs),
        rouge_l=float(np.mean(list(map(rouge_l, ours, theirs)))),
        distinct_1=_distinct(ours, 1),
        distinct_2=_distinct(ours, 2),
        copied=_copied(written, store.train, run),
    )


def _first_words(ids: list[int], vocabulary: Vocabulary) -> list[int]:
    firsts = vocabulary.first_tokens(Texts(np.array([END, *ids]), stream=False))
    return ids[: firsts[DECODING.max_words]] if len(firsts) > DECODING.max_words else ids


def bleu(written: Rows, real: Rows) -> float:
    """Smoothed, or it would be zero whenever no run of four words matches."""
    ours, theirs = ([" ".join(map(str, row)) for row in rows] for rows in (written, real))
    score: float = corpus_bleu(ours, [theirs], smooth_method="floor", tokenize="none").score
    return score / 100


def rouge_l(one: list[int], other: list[int]) -> float:
    """The F1 score of the longest subsequence that they share."""
    longest, words = np.zeros(len(other) + 1, np.int64), np.array(other)
    for word in one:
        longest[1:] = np.maximum.accumulate(np.maximum(longest[1:], longest[:-1] + (words == word)))
    return 2 * int(longest[-1]) / max(1, len(one) + len(other))


def _runs(rows: Rows, size: int) -> list[tuple[int, ...]]:
    return [tuple(row[at : at + size]) for row in rows for at in range(len(row) - size + 1)]


def _distinct(rows: Rows, size: int) -> float | None:
    runs = _runs(rows, size)
    return len(set(runs)) / len(runs) if runs else None


def _copied(rows: Rows, train: Texts, run: int) -> float | None:
    """The share of runs of tokens that the training text has. No <unk> is a copy of another."""
    ids = np.array([id for row in rows for id in row], int)
    texts = Texts.of(ids, np.array(list(map(len, rows))), stream=False)
    starts, stops, found = find_passages(train, texts, run)
    within = (texts.ids[starts] != END) & (texts.ids[stops - 1] != END)
    known = (texts.ids[starts[within, None] + np.arange(run)] != UNKNOWN).all(axis=1)
    return float((found[within] & known).mean()) if within.any() else None
