"""The token store of a classifier or tagger: words as they are spelled, with their labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nextword.corpus.normalized import SPLITS, read_rules
from nextword.corpus.text.codec import SPECIAL_TOKENS
from nextword.corpus.text.rules import UNKNOWN_WORD
from nextword.corpus.text.words import features_of, joining_mark, split_words
from nextword.project.files import atomic
from nextword.project.formats import reading
from nextword.project.params import NormalizeParams, VocabParams
from nextword.tokens.spelling import Spelling
from nextword.tokens.store import STORE, Store
from nextword.tokens.vocabulary import Vocabulary
from nextword.tokens.worded import Worded

WORDS = pa.list_(pa.string())
BATCH_TEXTS = 5000
SLIP = 20


def build_labelled_store(normalized: Path, folder: Path, limits: VocabParams) -> str:
    """Write the vocabulary and every split, and describe the vocabulary in a line."""
    with atomic(folder) as scratch:
        scratch.mkdir()
        for split in SPLITS:
            pq.write_table(_words_and_labels(normalized, split), scratch / f"{split}.parquet")
        train = load_worded(scratch, "train", ())
        vocabulary, forms = _choose(train, limits, read_rules(normalized))
        vocabulary.save(scratch)
        STORE.label(scratch)
    shared = len(vocabulary) - len(SPECIAL_TOKENS) - forms
    return f"kept {forms:,} words, and {shared:,} features of spelling that words share"


def load_labelled_store(folder: Path) -> Store[Worded]:
    with STORE.open(folder):
        vocabulary = Vocabulary.load(folder)
        train, valid = (load_worded(folder, split, vocabulary.labels) for split in SPLITS[:2])
        return Store(vocabulary, train, valid)


def load_worded(folder: Path, split: str, known: tuple[str, ...]) -> Worded:
    return worded_of(pq.ParquetFile(folder / f"{split}.parquet").read(), known)


def read_worded(normalized: Path, split: str, known: tuple[str, ...]) -> Worded:
    """A split of normalised text."""
    return worded_of(_words_and_labels(normalized, split), known)


def worded_of(table: pa.Table, known: tuple[str, ...]) -> Worded:
    table = with_words(table)
    labels = table["label"] if "label" in table.column_names else pc.list_flatten(table["tags"])
    return Worded.of(table["words"].combine_chunks(), labels.combine_chunks(), known)


def with_words(table: pa.Table) -> pa.Table:
    """A tagged text comes as words already."""
    if "words" in table.column_names:
        return table
    parts = (each["text"].to_pylist() for each in table.to_batches(BATCH_TEXTS))
    words = [pa.array(map(split_words, texts), WORDS) for texts in parts]
    return table.append_column("words", pa.chunked_array(words, WORDS))


def _words_and_labels(normalized: Path, split: str) -> pa.Table:
    with reading(path := normalized / f"{split}.parquet"):
        return with_words(pq.ParquetFile(path).read()).drop_columns("text")


def _choose(train: Worded, limits: VocabParams, rules: NormalizeParams) -> tuple[Vocabulary, int]:
    """The commonest forms, and the features that most words have; and how many are forms."""
    forms, shared = Counter[str](), Counter[str]()
    runs = len(train.labels) == len(train)  # a label for each text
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
    return replace(found, labels=tuple(sorted(train.names)), kept_whole=whole), len(kept)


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
