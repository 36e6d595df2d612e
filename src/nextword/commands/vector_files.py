"""`nextword embed`: a vector for each text, written a batch at a time."""

import json
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib.format import write_array_header_1_0

from nextword.commands.given_file import rows_to_score
from nextword.commands.printing import output, print_rows, with_others
from nextword.corpus.sources import Record
from nextword.inference.at_work import ModelAtWork
from nextword.project.errors import NextwordError
from nextword.project.files import atomic
from nextword.project.params import CorpusParams
from nextword.tokens.score import Floats

Embedded = Iterator[tuple[Floats, list[Record]]]


def embed_file(
    model: ModelAtWork,
    file: str,
    settings: CorpusParams,
    path: Path | None,
    force: bool,
    whole_files: bool,
) -> None:
    if path and path.suffix not in WRITERS:
        raise NextwordError(f"--output is {path}, but should end in {' or '.join(WRITERS)}")
    if path and (path.is_dir() or (os.path.lexists(path) and not force)):
        raise NextwordError(f"{path} exists: choose another name, or add --force to replace a file")
    nothing = model.embed_batch([""])[:0], list[Record]()  # it gives an empty file its width
    with rows_to_score(file, settings, whole_files=whole_files) as some:
        found = ((model.embed_batch([text or "" for text, _ in r]), r) for r in some if r)
        if path is None:
            with output("jsonl"):
                print_rows((list(map(_record, *batch)) for batch in found), "jsonl")
            return
        with atomic(path) as scratch:
            count = WRITERS[path.suffix](scratch, chain([next(found, nothing)], found))
    print(f"wrote {count:,} vectors of {nothing[0].shape[1]:,} numbers to {path}")


def _record(vector: Floats, row: Record) -> tuple[dict[str, Any], dict[str, Any] | None]:
    return {"text": row[0] or "", "vector": vector.astype(float).round(6).tolist()}, row[1]


def _write_npy(path: Path, found: Embedded) -> int:
    """numpy leaves room in the header, so that the number of rows can be filled in at the end."""
    count = 0
    with path.open("wb") as file:
        for vectors, _ in found:
            count += len(vectors)
            file.seek(0)
            shape = count, vectors.shape[1]
            write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
            file.seek(0, os.SEEK_END)
            file.write(vectors.astype("<f4").tobytes())
    return count


def _write_parquet(path: Path, found: Embedded) -> int:
    tables = (_table(*batch) for batch in found)
    first, count = next(tables), 0
    with pq.ParquetWriter(path, first.schema, use_dictionary=False) as writer:
        for table in chain([first], tables):
            if late := [name for name in table.column_names if name not in first.column_names]:
                raise NextwordError(f"the column {late[0]} comes too late for Parquet: write .npy")
            whole = pa.concat_tables([first.slice(0, 0), table], promote_options="default")
            writer.write_table(whole)
            count += len(table)
    return count


def _table(vectors: Floats, rows: list[Record]) -> pa.Table:
    """The other columns are text, as a later row may hold what no number column could."""
    records = [with_others({"text": text or "", "vector": None}, others) for text, others in rows]
    names = dict.fromkeys(["text", "vector", *(name for record in records for name in record)])
    columns = {n: pa.array([_cell(each.get(n)) for each in records], pa.string()) for n in names}
    columns["vector"] = pa.FixedSizeListArray.from_arrays(np.ravel(vectors), vectors.shape[1])
    return pa.table(columns)


def _cell(value: Any) -> str | None:
    return (
        value
        if isinstance(value, str | None)
        else json.dumps(value, ensure_ascii=False, default=str)
    )


WRITERS = {".parquet": _write_parquet, ".npy": _write_npy}
