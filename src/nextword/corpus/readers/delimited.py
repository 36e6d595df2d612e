"""The reader of CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Literal

from nextword.corpus.readers.columns import SAMPLE_ROWS, is_text, matching
from nextword.corpus.readers.headers import (
    NumberedRows,
    Row,
    extent,
    find_header,
    looks_like_data,
    read_column,
)
from nextword.corpus.sources import MAX_RECORD, GrammarError, Record, Source
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams

DELIMITERS = "\t;|,"  # a tie goes to the one least likely to be part of the text


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: Literal['"', "'", ""] = '"'
    escape: str | None = None

    def reader(self, lines: Iterable[str], strict: bool) -> Any:
        csv.field_size_limit(MAX_RECORD)  # it belongs to the process, not to a reader
        if self.quote == "'":
            lines = map(partial(self.single_quoted.sub, _double_quoted), lines)
        return csv.reader(
            (f"{line}\n" for line in lines),
            delimiter=self.delimiter,
            skipinitialspace=self.delimiter != "\t",
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            strict=strict,
        )

    @property
    def single_quoted(self) -> re.Pattern[str]:
        """Such a cell's apostrophes are seldom escaped, so only a delimiter shows where it ends."""
        mark = re.escape(self.delimiter)
        return re.compile(rf"(?<![^{mark}]) ?'((?:(?!{mark} ?').)*?)'(?![^{mark}])")


def read_delimited(source: Source, corpus: CorpusParams, whole: bool) -> Iterator[Record]:
    head = list(islice(filter(str.strip, source.lines(corpus.encoding)), SAMPLE_ROWS))
    has_tabs = any("\t" in line for line in head)
    named_tsv = source.inner.suffix.lower() == ".tsv"
    delimiters = "\t" if named_tsv and (has_tabs or not corpus.header) else DELIMITERS
    dialect = max(_dialects(head, delimiters), key=partial(_fit, head, corpus))
    # Spreadsheets quote their cells; many corpora do not, and their quotes are just text.
    doubt = _bad_quoting(source, corpus.encoding, dialect)
    if doubt and any('\\"' in line for line in head):
        dialect = replace(dialect, escape="\\")
        doubt = _bad_quoting(source, corpus.encoding, dialect)
    rows = _numbered_rows(source, corpus.encoding, replace(dialect, quote="") if doubt else dialect)
    yield from read_column(source, rows, corpus, whole, partial(_well_shaped, source, doubt))


def _dialects(head: list[str], delimiters: str) -> Iterator[Dialect]:
    for delimiter in delimiters:
        single = Dialect(delimiter, "'")
        double = any(f'{delimiter}"' in delimiter + line for line in head)
        if delimiter != "\t" and not double and any(map(single.single_quoted.search, head)):
            yield single
        yield Dialect(delimiter)


def _double_quoted(cell: re.Match[str]) -> str:
    text = cell[1].replace("''", "'").replace("\\'", "'")
    return '"{}"'.format(text.replace('"', '""'))


def _fit(head: list[str], corpus: CorpusParams, dialect: Dialect) -> tuple[float, ...]:
    """How well a dialect explains a file's first lines; the greatest is the best."""
    rows: list[Row] = []
    with suppress(csv.Error):  # the real pass will name the line
        rows.extend(filter(extent, dialect.reader(head, strict=False)))
    if not rows:
        return ()
    header = find_header(rows, corpus.column)
    has_column = bool(matching(rows[header], corpus.column or 1))
    width = len(rows[header])
    regular = sum(len(row) == width for row in rows[header:]) / len(rows[header:])
    # Commas in a single column of prose also make columns, but irregular ones, or with no names.
    named = header == 0 or isinstance(corpus.column, str)
    nameless = corpus.header and not named and looks_like_data(rows[header], rows[header + 1 :])
    table = width > 1 and regular > 0.6 and not nameless
    headed = corpus.header and named and width > 1
    return has_column, table, headed, -header * table, not nameless, regular


def _bad_quoting(source: Source, encoding: str, dialect: Dialect) -> NextwordError | None:
    """Why a table cannot be one with quoted cells, if it cannot."""
    try:
        for line, row in _numbered_rows(source, encoding, dialect):
            if dialect.delimiter == "\t" and any("\n" in cell and "\t" in cell for cell in row):
                return source.broken(line, "a quote is not closed before the next row")
    except GrammarError as error:
        return error
    return None


def _numbered_rows(source: Source, encoding: str, dialect: Dialect) -> NumberedRows:
    reader = dialect.reader(source.lines(encoding), strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise source.too_long(line) from error
        cause = f"a quote is not closed where it should be ({error})"
        raise source.ungrammatical(line, cause) from error


def _well_shaped(
    source: Source, doubt: NextwordError | None, rows: NumberedRows, width: int, place: int
) -> NumberedRows:
    """Refuse rows whose cells have shifted, since which of them is the text is then unknown."""
    before: Row = ()
    for line, row in rows:
        if len(row) > width and extent(row) > width:
            cause = f"{len(row)} fields in a table of {width}; is a text missing its quotes?"
            raise doubt or source.broken(line, cause)
        if len(row) < width and extent(row):
            if doubt:  # the quotes did matter after all
                raise doubt
            halves = len(before) + len(row) - 1 == width and len(before) < width
            if halves and 0 < place < len(row) and is_text(row[:1]):
                cause = "this row goes on in the next line; is a text missing its quotes?"
                raise source.broken(line - 1, cause)
        before = row
        yield line, row
