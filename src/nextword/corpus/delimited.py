"""The reader of CSV and TSV."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from nextword.corpus.columns import (
    SAMPLE_ROWS,
    NumberedRows,
    Row,
    choose_column,
    extent,
    find_header,
    is_text,
    read_column,
)
from nextword.corpus.sources import MAX_RECORD, Source
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams

DELIMITERS = "\t;|,"  # a tie goes to the one least likely to be part of the text


def read_delimited(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    csv.field_size_limit(MAX_RECORD)
    head = list(islice(filter(str.strip, source.lines(corpus.encoding)), SAMPLE_ROWS))
    has_tabs, named_tsv = any("\t" in line for line in head), source.suffix == ".tsv"
    surely_tabs = named_tsv and (has_tabs or not corpus.header)
    delimiter = "\t" if surely_tabs else max(DELIMITERS, key=lambda mark: _fit(head, mark, corpus))
    dialect: dict[str, Any] = {"delimiter": delimiter, "skipinitialspace": delimiter != "\t"}
    # Spreadsheets quote a TSV's cells; most corpora do not, and their quotes are just text.
    tabbed = named_tsv or (delimiter == "\t" and has_tabs)
    doubt = _bad_quoting(source, corpus.encoding, dialect) if tabbed else None
    if doubt:
        dialect["quoting"] = csv.QUOTE_NONE
    rows = _numbered_rows(source, corpus.encoding, dialect)
    yield from read_column(source, rows, corpus, partial(_well_shaped, source, doubt))


def _fit(head: list[str], delimiter: str, corpus: CorpusParams) -> tuple[float, ...]:
    """How well a delimiter explains a file's first lines; the greatest is the best."""
    rows: list[Row] = []
    with suppress(csv.Error):  # the real pass will name the line
        rows.extend(filter(extent, csv.reader(head, delimiter=delimiter, skipinitialspace=True)))
    if not rows:
        return ()
    header, found = find_header(rows, corpus.column), False
    with suppress(NextwordError):
        found = choose_column("", rows[header], [], corpus.column or 1) >= 0
    width = len(rows[header])
    regular = sum(len(row) == width for row in rows[header:]) / len(rows[header:])
    # Commas in a single column of prose also make columns, but irregular ones, under no header.
    headed = corpus.header and (header == 0 or isinstance(corpus.column, str))
    table = width > 1 and regular > 0.6
    return found, table, headed and width > 1, -header * table, regular


def _bad_quoting(source: Source, encoding: str, dialect: dict[str, Any]) -> NextwordError | None:
    """Why a TSV cannot be one with quoted cells, if it cannot."""
    try:
        for line, row in _numbered_rows(source, encoding, dialect):
            if any("\n" in cell and "\t" in cell for cell in row):
                return source.broken(line, "a quote is not closed before the next row")
    except NextwordError as error:
        return error
    return None


def _numbered_rows(source: Source, encoding: str, dialect: dict[str, Any]) -> NumberedRows:
    reader = csv.reader(source.lines(encoding), strict=True, **dialect)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise source.too_long(line) from error
        raise source.broken(line, f"a quote is not closed where it should be ({error})") from error


def _well_shaped(
    source: Source, doubt: NextwordError | None, rows: NumberedRows, width: int, place: int
) -> NumberedRows:
    """Refuse rows whose cells have shifted, since which of them is the text is then unknown."""
    before: Row = ()
    for line, row in rows:
        if len(row) > width and extent(row) > width:
            cause = f"{len(row)} fields in a table of {width}; is a text missing its quotes?"
            raise source.broken(line, cause)
        if len(row) < width and extent(row):
            if doubt:  # the quotes did matter after all
                raise doubt
            halves = len(before) + len(row) - 1 == width and len(before) < width
            if halves and 0 < place < len(row) and is_text(row[:1]):
                cause = "this row goes on in the next line; is a text missing its quotes?"
                raise source.broken(line - 1, cause)
        before = row
        yield line, row
