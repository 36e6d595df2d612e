"""A translator's token store: each pair as two texts, and as two rows of ids."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nextword.corpus.normalized import SPLITS, count_texts, read_rules, read_split, read_table
from nextword.project.files import atomic
from nextword.project.params import VocabParams
from nextword.tokens.copying import Copying
from nextword.tokens.store import IDS, STORE, Store, choose_vocabulary, with_filter
from nextword.tokens.texts import Integers, Texts
from nextword.tokens.vocabulary import Vocabulary

BATCH_PAIRS = 5000


@dataclass(frozen=True)
class Pairs:
    table: pa.Table  # the columns `text` and `target`, as the normalize stage left them
    sources: Texts
    targets: Texts

    @classmethod
    def of(cls, table: pa.Table) -> Pairs:
        """From a table that has the ids too."""
        sides = (table[name].combine_chunks() for name in ("source_ids", "target_ids"))
        texts = (Texts.of(s.flatten().to_numpy(), np.diff(s.offsets), stream=False) for s in sides)
        return cls(table, *texts)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def size(self) -> int:
        """The number of targets."""
        return self.targets.size

    @property
    def lengths(self) -> Integers:
        """The mean of each pair's two, in tokens."""
        both: Integers = np.diff(self.sources.bounds) + np.diff(self.targets.bounds)
        return (both + 1) // 2

    def sample(self, tokens: float) -> Pairs:
        """From all over the pairs, the same each time; all of them, if they are few."""
        order = np.random.default_rng(0).permutation(len(self))
        count = np.searchsorted(self.lengths[order].cumsum(), tokens) + 1
        return self if count >= len(self) else Pairs.of(self.table.take(np.sort(order[:count])))


def build_pair_store(
    normalized: Path, folder: Path, limits: VocabParams, parent: Vocabulary | None = None
) -> str:
    """Write both vocabularies and every split, and describe each vocabulary in a line."""
    rules, read = read_rules(normalized), partial(read_split, normalized, "train")
    texts = count_texts(normalized, "train")
    source, of_source = choose_vocabulary(read, texts, rules, limits, parent and parent.source)
    target, of_target = choose_vocabulary(
        partial(read, "target"), texts, rules.of_target, limits, parent
    )
    vocabulary = with_filter(replace(target, source=source), normalized)
    with atomic(folder) as scratch:
        scratch.mkdir()
        for split in SPLITS:
            table = with_ids(read_table(normalized, split), vocabulary)
            pq.write_table(table, scratch / f"{split}.parquet")
            if split == "train":  # a word that is copied counts as <unk>
                counts = np.bincount(Pairs.of(table).targets.ids[1:], minlength=len(target))
        replace(vocabulary, counts=counts).save(scratch)
        STORE.label(scratch)
    return f"source: {of_source}\ntarget: {of_target}"


def load_pair_store(folder: Path) -> Store[Pairs]:
    with STORE.open(folder):
        train, valid = (Pairs.of(read_table(folder, split)) for split in SPLITS[:2])
        return Store(Vocabulary.load(folder), train, valid)


def with_ids(table: pa.Table, vocabulary: Vocabulary) -> pa.Table:
    copying, sources, targets = Copying(vocabulary), [], []
    for batch in table.to_batches(BATCH_PAIRS):
        read = list(map(copying.read, batch["text"].to_pylist()))
        sources.append(pa.array([each.ids for each in read], IDS))
        targets.append(pa.array(map(copying.target_ids, batch["target"].to_pylist(), read), IDS))
    table = table.append_column("source_ids", pa.chunked_array(sources, IDS))
    return table.append_column("target_ids", pa.chunked_array(targets, IDS))
