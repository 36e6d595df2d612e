"""An n-gram model on disk. Its n-grams spell out the training text, so it is as private as that."""

from dataclasses import fields
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from nextword.baselines.kneser_ney import Level, Ngram
from nextword.project.files import atomic
from nextword.project.formats import Format
from nextword.tokens.vocabulary import Vocabulary

NGRAM_MODEL = Format("n-gram model", version=1)
SORTED = ("contexts", "grams")  # their differences are small, and so take little room


def save_ngram(ngram: Ngram, vocabulary: Vocabulary, folder: Path) -> None:
    with atomic(folder) as scratch:
        scratch.mkdir()
        for name in (field.name for field in fields(Level)):
            column = pa.large_list(pa.from_numpy_dtype(getattr(ngram.levels[0], name).dtype))
            table = pa.table(
                {name: pa.array([getattr(each, name) for each in ngram.levels], column)}
            )
            packing = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
            pq.write_table(table, scratch / f"{name}.parquet", **packing if name in SORTED else {})
        vocabulary.save(scratch)
        NGRAM_MODEL.label(scratch)


def load_ngram(folder: Path) -> tuple[Ngram, Vocabulary]:
    with NGRAM_MODEL.open(folder):
        columns = (
            [
                row.values.to_numpy()
                for row in pq.ParquetFile(folder / f"{each.name}.parquet").read()[0]
            ]
            for each in fields(Level)
        )
        vocabulary = Vocabulary.load(folder)
        return Ngram(len(vocabulary), list(map(Level, *columns))), vocabulary
