"""The token store of a classifier or tagger: words as they are spelled, with their labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nextword.corpus.labels import LIST, labels_of
from nextword.corpus.normalized import SPLITS, read_rules, read_table
from nextword.corpus.text.codec import SPECIAL_TOKENS
from nextword.corpus.text.rules import UNKNOWN_WORD
from nextword.corpus.text.words import KIND, features_of, form_of, joining_mark, split_words
from nextword.project.files import atomic
from nextword.project.params import NormalizeParams, VocabParams
from nextword.tokens.spelling import Spelling
from nextword.tokens.store import STORE, Store, with_filter
from nextword.tokens.vocabulary import Vocabulary
from nextword.tokens.worded import Worded

BATCH_TEXTS = 5000
SLIP = 20


def build_labelled_store(
    task: str, normalized: Path, folder: Path, limits: VocabParams, parent: Vocabulary | None = None
) -> str:
    """Write the vocabulary and every split, and describe the vocabulary in a line."""
    with atomic(folder) as scratch:
        scratch.mkdir()
        for split in SPLITS:
            pq.write_table(_words_and_labels(normalized, split), scratch / f"{split}.parquet")
        train = load_worded(scratch, "train", ())
        vocabulary = _choose(task, train, limits, read_rules(normalized), parent)
        with_filter(vocabulary, normalized).save(scratch)
        STORE.label(scratch)
    shared = sum(KIND in word for word in vocabulary.words)
    forms = len(vocabulary) - len(SPECIAL_TOKENS) - shared
    return f"kept {forms:,} words, and {shared:,} features of spelling that words share"


def load_labelled_store(folder: Path) -> Store[Worded]:
    with STORE.open(folder):
        vocabulary = Vocabulary.load(folder)
        train, valid = (load_worded(folder, split, vocabulary.labels) for split in SPLITS[:2])
        return Store(vocabulary, train, valid)


def load_worded(folder: Path, split: str, known: tuple[str, ...]) -> Worded:
    return worded_of(read_table(folder, split), known)


def read_worded(normalized: Path, split: str, known: tuple[str, ...]) -> Worded:
    """A split of normalised text."""
    return worded_of(_words_and_labels(normalized, split), known)


def worded_of(table: pa.Table, known: tuple[str, ...]) -> Worded:
    table = with_words(table)
    return Worded.of(table["words"].combine_chunks(), labels_of(table).combine_chunks(), known)


def with_words(table: pa.Table) -> pa.Table:
    """A tagged text comes as words already."""
    if "words" in table.column_names:
        return table
    parts = (each["text"].to_pylist() for each in table.to_batches(BATCH_TEXTS))
    words = [pa.array(map(split_words, texts), LIST) for texts in parts]
    return table.append_column("words", pa.chunked_array(words, LIST))


def _words_and_labels(normalized: Path, split: str) -> pa.Table:
    return with_words(read_table(normalized, split)).drop_columns("text")


def _choose(
    task: str, train: Worded, limits: VocabParams, rules: NormalizeParams, parent: Vocabulary | None
) -> Vocabulary:
    """The commonest forms, and the features that most words have."""
    forms, shared = Counter[str](), Counter[str]()
    runs = task == "classify"
    for word, count in zip(train.spellings, train.counts.tolist(), strict=True):
        form, *others = features_of(word, rules.placeholders, runs)
        forms[form] += count
        shared.update(dict.fromkeys(others, 1))
    room = limits.max_word - len(SPECIAL_TOKENS)
    kept = [
        (w, n) for w, n in forms.most_common(room) if n >= limits.min_count and w != UNKNOWN_WORD
    ]
    rest = [each for each in shared.most_common(room) if each[1] > 1]
    words = [*SPECIAL_TOKENS, *(word for word, _ in kept + rest)]
    unknown = train.size - sum(count for _, count in kept)
    counts = [0, 0, 0, unknown, *(count for _, count in kept), *[0] * len(rest)]
    spelling = Spelling.fit(word for word, _ in kept)
    found = Vocabulary(words, rules, None, np.array(counts), spelling)
    whole = frozenset() if runs else frozenset(_kept_whole(forms))
    if parent:
        found, whole = found.with_inherited(_as_forms(parent), forms), whole | parent.kept_whole
    return replace(found, labels=tuple(sorted(train.names)), kept_whole=whole)


def _as_forms(parent: Vocabulary) -> Counter[str]:
    """A parent's words and their counts, as a classifier or tagger would have them."""
    found = Counter[str]()
    for word, count in parent.bequest.items():
        if not parent.subwords:
            found[word if KIND in word else form_of(word)] += count
        elif word[0] == " " and word.strip():  # a piece that may be a whole word
            found[form_of(word.strip())] += count
    return found


def _kept_whole(forms: Counter[str]) -> Iterator[str]:
    """The forms that would be parted in raw text, and the marks that mostly stay in a word."""
    joined = Counter[str]()
    for form, count in forms.items():
        joined[joining_mark(form)] += count
        *others, last = split_words(form) or [""]
        # One far rarer than its last part, such as an `it's` among many `'s`, was a slip.
        if others and count > 1 and (last in ".-" or SLIP * count > forms[last]):
            yield form
    yield from (mark for mark, count in joined.items() if mark and count > forms[mark])
