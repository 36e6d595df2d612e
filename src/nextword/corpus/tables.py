"""Readers of tables: CSV and TSV, xlsx and Parquet."""

import csv
import warnings
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nextword.corpus.columns import (
    SAMPLE_ROWS,
    MissingColumnError,
    Row,
    choose_column,
    extent,
    find_header,
)
from nextword.corpus.sources import MAX_RECORD, Source, check_expansion, check_zip, naming_damage
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

DELIMITERS = ",;\t|"
MAX_NAME_WORDS = 4


def read_delimited(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    csv.field_size_limit(MAX_RECORD)
    head = list(islice(source.lines(corpus.encoding), SAMPLE_ROWS))
    preferred = "\t" if source.suffix == ".tsv" else ","
    delimiter = max(preferred + DELIMITERS, key=lambda mark: _fit(head, mark, corpus))
    dialect: dict[str, Any] = {"delimiter": delimiter, "strict": True}
    if delimiter == "\t":
        # Spreadsheets quote a TSV's cells; most corpora do not, and their quotes are just text.
        try:
            deque(csv.reader(source.lines(corpus.encoding), **dialect), maxlen=0)
        except csv.Error:
            dialect["quoting"] = csv.QUOTE_NONE
    else:
        dialect["skipinitialspace"] = True
    yield from _column(source, _numbered_rows(source, corpus.encoding, dialect), corpus)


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
                yield from _column(source, _cells(sheet), corpus, ragged=True)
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


def _column(
    source: Source, rows: Iterator[tuple[int, Row]], corpus: CorpusParams, ragged: bool = False
) -> Iterator[str | None]:
    """The text of each row under the header. `rows` pairs each with its line number."""
    head = list(islice(rows, SAMPLE_ROWS))
    sample = [row for _, row in head]
    if not any(map(extent, sample)):
        yield from (None for _ in sample)
        if head:
            yield from _column(source, rows, corpus, ragged)
        return
    if corpus.header:
        first = find_header(sample, corpus.column) + 1
        names = sample[first - 1]
    else:
        first = 0
        names = [str(number + 1) for number in range(len(sample[find_header(sample, None)]))]
    place = choose_column(source.name, names, sample[first:], corpus.column)
    if not isinstance(corpus.column, str) and len(names[place].split()) > MAX_NAME_WORDS:
        raise source.broken(
            head[first - 1][0],
            "this looks like text, not a header: set corpus.header to false, or name corpus.column",
        )
    if titles := sum(extent(row) > 0 for row in sample[: max(0, first - 1)]):
        print(f"skipped {titles} title rows above the header of {source.name}")
    for line, row in chain(head[first:], rows):
        # An unquoted delimiter has shifted the cells, so which of them is the text is unknown.
        if len(row) > len(names) and not ragged and extent(row) > len(names):
            cause = f"{len(row)} fields in a table of {len(names)}; is a text missing its quotes?"
            raise source.broken(line, cause)
        yield row[place] if place < len(row) and row[place].strip() else None


def _fit(head: list[str], delimiter: str, corpus: CorpusParams) -> tuple[bool, bool, float]:
    """How well a delimiter explains a file's first lines; the greatest is the best."""
    rows: list[Row] = []
    with suppress(csv.Error):  # the real pass will name the line
        rows.extend(filter(extent, csv.reader(head, delimiter=delimiter, skipinitialspace=True)))
    if not rows:
        return False, False, 0
    header = find_header(rows, corpus.column)
    width = len(rows[header])
    regular = sum(len(row) == width for row in rows[header:]) / len(rows[header:])
    try:
        choose_column("", rows[header], [], corpus.column or 1)
    except NextwordError:
        found = False
    else:
        found = True
    # Commas in a single column of prose also make columns, but irregular ones.
    trusted = corpus.header and (header == 0 or isinstance(corpus.column, str))
    return found, width > 1 and (trusted or regular > 0.6), regular


def _numbered_rows(
    source: Source, encoding: str, dialect: dict[str, Any]
) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(source.lines(encoding), **dialect)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise source.too_long(line) from error
        raise source.broken(line, f"a quote is not closed where it should be ({error})") from error


def _cells(sheet: Any) -> Iterator[tuple[int, Row]]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    rows: Iterable[tuple[object, ...]] = sheet.iter_rows(values_only=True)
    for line, row in enumerate(rows, 1):
        yield line, ["" if cell is None else _unescaped(str(cell)) for cell in row]


def _unescaped(cell: str) -> str:
    """Excel stores the carriage return of a line break in a cell as an escape."""
    return cell.replace("_x000D_", "")
