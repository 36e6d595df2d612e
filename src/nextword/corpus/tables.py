"""The readers of xlsx and Parquet."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nextword.corpus.columns import (
    SAMPLE_ROWS,
    MissingColumnError,
    Row,
    choose_column,
    extent,
    read_column,
)
from nextword.corpus.sources import MAX_RECORD, Source, check_expansion, check_zip, naming_damage
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams


def read_workbook(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    """The column from every sheet that has it."""
    import openpyxl

    with source.open() as file, naming_damage(source.name, KeyError, ValueError, SyntaxError):
        check_zip(source.name, zipfile.ZipFile(file))
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in workbook if any(extent(row) for _, row in _cells(sheet))]
        if len(sheets) > 1 and not isinstance(corpus.column, str):
            titles = listing(sheet.title for sheet in sheets)
            raise NextwordError(f"corpus.column: name it, as {source.name} has sheets {titles}")
        missing = {}
        for sheet in sheets:
            try:
                yield from read_column(source, _cells(sheet), corpus)
            except MissingColumnError as error:
                missing[sheet.title] = error
        if missing and len(missing) == len(sheets):
            raise missing[sheets[0].title]
        if missing:
            print(f"skipped sheets of {source.name} without that column: {listing(missing)}")


def read_parquet(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    with source.open() as file, naming_damage(source.name, pa.ArrowException, UnicodeError):
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        groups = [table.metadata.row_group(group) for group in range(table.num_row_groups)]
        unpacked = sum(group.total_byte_size for group in groups)
        check_expansion(source.name, file.seek(0, 2), unpacked)
        names = table.schema_arrow.names
        head = [] if corpus.column else islice(table.iter_batches(SAMPLE_ROWS), 1)
        sample = [
            [cell if isinstance(cell, str) else "" for cell in row.values()]
            for batch in head
            for row in batch.to_pylist()
        ]
        name = names[choose_column(source.name, names, sample, corpus.column)]
        if pa.types.is_nested(kind := table.schema_arrow.field(name).type):
            raise NextwordError(f"corpus.column: {name} in {source.name} holds {kind}, not text")
        texts = (
            text
            for batch in table.iter_batches(256, columns=[name])
            for text in batch[name].cast(pa.large_string()).to_pylist()
        )
        for number, text in enumerate(texts, 1):
            if text and len(text) > MAX_RECORD:
                raise source.too_long(number)
            yield text


def _cells(sheet: Any) -> Iterator[tuple[int, Row]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    rows: Iterable[tuple[object, ...]] = sheet.iter_rows(values_only=True)
    for line, row in enumerate(rows, 1):
        yield line, ["" if cell is None else _unescaped(str(cell)) for cell in row]


def _unescaped(cell: str) -> str:
    """Excel stores the carriage return of a line break in a cell as an escape."""
    return cell.replace("_x000D_", "")
