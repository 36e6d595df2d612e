"""The token store: each split as a parquet file with one text's ids, and its end token, a row."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nextword.corpus.normalized import SPLITS, read_rules, read_split
from nextword.corpus.rules import UNKNOWN_WORD, tokenize
from nextword.project.errors import NextwordError
from nextword.project.files import atomic
from nextword.project.formats import Format
from nextword.project.params import NormalizeParams, VocabParams
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import END, SPECIAL_TOKENS, UNKNOWN, Vocabulary

STORE = Format("token store", version=1)
SCHEMA = pa.schema({"ids": pa.list_(pa.int32())})


@dataclass(frozen=True)
class Store:
    """What training may see: never the test split."""

    vocabulary: Vocabulary
    train: Texts
    valid: Texts


def build_store(normalized: Path, folder: Path, limits: VocabParams) -> str:
    """Write the vocabulary and the ids of every split, and describe the vocabulary in a line."""
    rules = read_rules(normalized)
    counts: Counter[str] = Counter()
    texts = 0
    for batch in read_split(normalized, "train"):
        found = pc.value_counts(split_words(batch, rules).flatten())
        counts.update(dict(zip(*(field.to_pylist() for field in found.flatten()), strict=True)))
        texts += len(batch)
    vocabulary = Vocabulary.choose(counts, texts, limits, rules)
    if len(vocabulary) == len(SPECIAL_TOKENS):
        raise NextwordError(
            f"no word occurs {limits.min_count} times in the training split: "
            "lower vocab.min_count or add text"
        )
    with atomic(folder) as scratch:
        scratch.mkdir()
        vocabulary.save(scratch)
        for split in SPLITS:
            path = scratch / f"{split}.parquet"
            with pq.ParquetWriter(path, SCHEMA) as writer:
                for batch in read_split(normalized, split):
                    ids = encode(split_words(batch, rules), vocabulary)
                    writer.write_table(pa.table([ids], SCHEMA.names))
        STORE.label(scratch)
    return _describe(vocabulary, counts, limits)


def split_words(texts: pa.StringArray, rules: NormalizeParams) -> pa.ListArray:
    """`tokenize` for many texts."""
    if rules.tokenizer == "whitespace" and rules.collapse_spaces and rules.drop_empty:
        # Single spaces and no empty text: Arrow gives the same answer, much sooner.
        return pc.split_pattern(texts, " ")
    return pa.array([tokenize(text, rules) for text in texts.to_pylist()], pa.list_(pa.string()))


def encode(words: pa.ListArray, vocabulary: Vocabulary) -> pa.ListArray:
    """Each text's ids, followed by the end token."""
    distinct = pc.dictionary_encode(words.flatten())
    distinct_ids = np.array(vocabulary.encode(distinct.dictionary.to_pylist()), np.int32)
    offsets = words.offsets.to_numpy()
    ids = np.insert(distinct_ids[distinct.indices.to_numpy()], offsets[1:], END)
    return pa.ListArray.from_arrays(offsets + np.arange(len(offsets), dtype=np.int32), ids)


def load_store(folder: Path) -> Store:
    with STORE.open(folder):
        vocabulary = Vocabulary.load(folder)
        train, valid = (load_texts(folder, split, vocabulary) for split in ("train", "valid"))
        return Store(vocabulary, train, valid)


def load_texts(folder: Path, split: str, vocabulary: Vocabulary) -> Texts:
    """Read a split into one array of the narrowest type, a row group at a time."""
    with pq.ParquetFile(folder / f"{split}.parquet") as file:
        groups = range(file.num_row_groups)
        total = sum(file.metadata.row_group(group).column(0).num_values for group in groups)
        ids = np.full(1 + total, END, np.min_scalar_type(len(vocabulary)))
        filled = 1
        for group in groups:
            read = file.read_row_group(group)["ids"].combine_chunks().flatten().to_numpy()
            ids[filled : filled + len(read)] = read
            filled += len(read)
    return Texts(ids, vocabulary.rules.stream)


def _describe(vocabulary: Vocabulary, counts: Counter[str], limits: VocabParams) -> str:
    kept = len(vocabulary) - len(SPECIAL_TOKENS)
    left_out = [
        count
        for word, count in counts.items()
        if word not in vocabulary.ids and word != UNKNOWN_WORD
    ]
    if not left_out:
        limit = "neither max_word nor min_count left any out"
    elif max(left_out) >= limits.min_count:
        limit = f"limited by max_word {limits.max_word}"
    else:
        limit = f"limited by min_count {limits.min_count}"
    return (
        f"kept {kept:,} of {kept + len(left_out):,} distinct words ({limit}); "
        f"the model predicts {vocabulary.predicted_words:,}, counting <unk> and <end>; "
        f"{vocabulary.counts[UNKNOWN] / counts.total():.2%} of training words are <unk>"
    )
