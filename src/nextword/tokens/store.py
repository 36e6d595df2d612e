"""The token store: each split as a parquet file with one text's ids, and its end token, a row."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nextword.corpus.conditions import count_conditions
from nextword.corpus.normalized import (
    CONDITION,
    SPLITS,
    count_texts,
    read_conditions,
    read_rules,
    read_split,
)
from nextword.corpus.text.codec import END, SPECIAL_TOKENS, UNKNOWN
from nextword.corpus.text.rules import UNKNOWN_WORD
from nextword.corpus.text.subwords import Subwords
from nextword.corpus.text.tokenizers import tokenize
from nextword.project.errors import NextwordError
from nextword.project.files import atomic, digest
from nextword.project.formats import LABEL, Format
from nextword.project.parallel import map_in_threads
from nextword.project.params import NormalizeParams, VocabParams
from nextword.tokens.ancestry import filter_of
from nextword.tokens.fit_subwords import Reading, fit_subwords
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary, cure_for_unknown_words

STORE = Format("token store", version=2)
IDS = pa.list_(pa.int32())


@dataclass(frozen=True)
class Store[Split = Texts]:
    """What training may see: never the test split."""

    vocabulary: Vocabulary
    train: Split
    valid: Split


def build_store(
    normalized: Path, folder: Path, limits: VocabParams, parent: Vocabulary | None = None
) -> str:
    """Write the vocabulary and the ids of every split, and describe the vocabulary in a line."""
    read, texts = partial(read_split, normalized, "train"), count_texts(normalized, "train")
    vocabulary, description = choose_vocabulary(read, texts, read_rules(normalized), limits, parent)
    vocabulary = with_filter(vocabulary, normalized)
    if (labels := read_conditions(normalized, "train")) is not None:
        vocabulary = replace(vocabulary, labels=tuple(sorted(count_conditions(labels))))
    with atomic(folder) as scratch:
        scratch.mkdir()
        vocabulary.save(scratch)
        to_ids = _encoder(vocabulary)
        for split in SPLITS:
            _write_ids(normalized, scratch, split, to_ids)
        STORE.label(scratch)
    return description


def choose_vocabulary(
    read: Reading,
    texts: int,
    rules: NormalizeParams,
    limits: VocabParams,
    parent: Vocabulary | None,
) -> tuple[Vocabulary, str]:
    """And a line that describes it. A parent's pieces can spell any new word, so they stay."""
    subwords = None
    if rules.tokenizer == "subwords":
        subwords = parent.subwords if parent else fit_subwords(read, rules, limits.max_word)
    counts = _count_words(read(), partial(_split_words, rules=rules, subwords=subwords))
    vocabulary = Vocabulary.choose(counts, texts, limits, rules, subwords)
    if parent:
        vocabulary = vocabulary.with_inherited(parent.bequest, counts)
        unknown = f"{vocabulary.counts[UNKNOWN] / counts.total():.2%} of training words are <unk>"
        kept = f"kept the parent's {len(parent) - len(SPECIAL_TOKENS):,} {parent.token_name}s"
        return vocabulary, f"{kept}, and added {len(vocabulary) - len(parent):,}; {unknown}"
    if len(vocabulary) == len(SPECIAL_TOKENS):
        raise NextwordError(
            f"no word occurs {limits.min_count} times in the training split: "
            f"{cure_for_unknown_words(rules)}"
        )
    mostly_unknown = 2 * vocabulary.counts[UNKNOWN] > counts.total()
    advice = f"\nmost words are unknown: {cure_for_unknown_words(rules)}" if mostly_unknown else ""
    return vocabulary, _describe(vocabulary, counts, limits) + advice


def with_filter(vocabulary: Vocabulary, normalized: Path) -> Vocabulary:
    texts = read_split(normalized, "train")
    return replace(vocabulary, seen=filter_of(texts, count_texts(normalized, "train")))


def training_data_hash(folder: Path) -> str:
    """Of all that training reads, so that a new test split is no reason to train again."""
    digests = json.loads((folder / LABEL).read_bytes())["digests"]
    return digest(*(value for name, value in digests.items() if name != "test.parquet"))


def _write_ids(
    normalized: Path, folder: Path, split: str, to_ids: Callable[[pa.StringArray], pa.ListArray]
) -> None:
    """A label is kept as its name, so that DVC sees a change in one."""
    labels, done = read_conditions(normalized, split), 0
    schema = pa.schema({"ids": IDS} | ({} if labels is None else {CONDITION: pa.string()}))
    with pq.ParquetWriter(folder / f"{split}.parquet", schema, use_dictionary=[CONDITION]) as file:
        for ids in map_in_threads(to_ids, read_split(normalized, split)):
            given = [] if labels is None else [labels[done : done + len(ids)].dictionary_decode()]
            file.write_table(pa.table([ids, *given], schema.names))
            done += len(ids)


def _split_words(
    texts: pa.StringArray, rules: NormalizeParams, subwords: Subwords | None
) -> pa.ListArray:
    """`tokenize` for many texts."""
    if rules.tokenizer == "whitespace" and rules.collapse_spaces is True and rules.drop_empty:
        # Single spaces and no empty text: Arrow gives the same answer, much sooner.
        return pc.split_pattern(texts, " ")
    tokens = [tokenize(text, rules, subwords) for text in texts.to_pylist()]
    return pa.array(tokens, pa.list_(pa.string()))


def _encoder(vocabulary: Vocabulary) -> Callable[[pa.StringArray], pa.ListArray]:
    """Each text's ids and end token. Arrow finds the words, as that needs no Python for each."""
    known = pa.array(vocabulary.ids.keys(), pa.string())
    ids = np.array(vocabulary.encode([*vocabulary.ids, UNKNOWN_WORD]), np.int32)

    def encode(batch: pa.StringArray) -> pa.ListArray:
        words = _split_words(batch, vocabulary.rules, vocabulary.subwords)
        places = pc.index_in(words.flatten(), known).fill_null(len(known)).to_numpy()
        texts = Texts.of(ids[places], np.diff(words.offsets.to_numpy()), stream=False)
        return pa.ListArray.from_arrays(texts.bounds, texts.ids[1:])

    return encode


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
            read = file.read_row_group(group, ["ids"])[0].combine_chunks().flatten().to_numpy()
            ids[filled : filled + len(read)] = read
            filled += len(read)
    conditions = vocabulary.condition_ids(read_conditions(folder, split))
    return Texts(ids, vocabulary.rules.stream, conditions)


def _count_words(
    batches: Iterator[pa.StringArray], split_words: Callable[[pa.StringArray], pa.ListArray]
) -> Counter[str]:
    def count(batch: pa.StringArray) -> pa.Table:
        return pa.Table.from_struct_array(pc.value_counts(split_words(batch).flatten()))

    def merge(tables: list[pa.Table]) -> pa.Table:
        if len(tables) == 1:
            return tables[0]
        merged = pa.concat_tables(tables).group_by("values", use_threads=False)
        summed = merged.aggregate([("counts", "sum")])
        return pa.table({"values": summed["values"], "counts": summed["counts_sum"]})

    tables = []
    for table in map_in_threads(count, batches):
        tables.append(table)
        # Merging when the new counts outnumber the old keeps both time and memory linear.
        if sum(map(len, tables)) > 3 * len(tables[0]) + 1_000_000:
            tables = [merge(tables)]
    total = merge(tables).to_pydict()
    return Counter(dict(zip(total["values"], total["counts"], strict=True)))


def _describe(vocabulary: Vocabulary, counts: Counter[str], limits: VocabParams) -> str:
    kept = len(vocabulary) - len(SPECIAL_TOKENS)
    if vocabulary.subwords:
        limit = "" if len(vocabulary) == limits.max_word else ", all that this text gives"
        return (
            f"chose {kept:,} subwords{limit}; a word has {vocabulary.tokens_a_word:.2f} on average"
        )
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
        f"kept {kept:,} of {kept + len(left_out):,} distinct {vocabulary.token_name}s ({limit}); "
        f"the model predicts {vocabulary.predicted_words:,}, counting <unk> and <end>; "
        f"{vocabulary.counts[UNKNOWN] / counts.total():.2%} of training words are <unk>"
    )
