"""Finding the header and the text column of a table, whatever file it came from."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from statistics import multimode

from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

SAMPLE_ROWS = 1000
MAX_TITLE_ROWS = 30
MAX_NAME_WORDS = 4
LETTER = re.compile(r"[^\W\d_]")
# Letters that turn up in columns of numbers, flags and dates.
NOT_PROSE = re.compile(r"n/?a|nan|null|none|true|false|[\d\W]+(?:[et][\d\W]+z?)?", re.IGNORECASE)

Row = Sequence[str]
NumberedRows = Iterator[tuple[int, Row]]  # each with its line


class MissingColumnError(NextwordError):
    pass


def read_column(
    source: Source,
    rows: NumberedRows,
    corpus: CorpusParams,
    checked: Callable[[NumberedRows, int, int], NumberedRows] = lambda rows, width, place: rows,
) -> Iterator[str | None]:
    """The text of each row under the header. `checked` may refuse rows of the wrong shape."""
    head = list(islice(dropwhile(lambda numbered: not extent(numbered[1]), rows), SAMPLE_ROWS))
    if not head:
        return
    sample = [row for _, row in head]
    header = find_header(sample, corpus.column if corpus.header else None)
    numbers = [str(place + 1) for place in range(len(sample[header]))]
    names, first = (sample[header], header + 1) if corpus.header else (numbers, 0)
    place = choose_column(source.name, names, sample[first:], corpus.column)
    if corpus.header and not isinstance(corpus.column, str):
        if len(names[place].split()) > MAX_NAME_WORDS:
            cure = "set corpus.header to false, or name corpus.column"
            raise source.broken(head[header][0], f"this looks like text, not a header: {cure}")
        print(f"reading the column headed {names[place]!r} of {source.name}")
    if corpus.header and header:
        print(f"skipped the titles above the header, on line {head[header][0]}, of {source.name}")
    for _, row in checked(chain(head[first:], rows), len(names), place):
        yield row[place] if place < len(row) and row[place].strip() else None


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().lstrip("\ufeff").split())


def extent(row: Row) -> int:
    """A row's width, not counting empty cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def find_header(rows: Sequence[Row], column: str | int | None) -> int:
    """The place of the row of column names, which may have titles and empty rows above it."""
    top = [place for place, row in enumerate(rows) if extent(row)][:MAX_TITLE_ROWS]
    usual = max(multimode(filter(None, map(extent, rows))), default=0)
    wide = [place for place in top if extent(rows[place]) >= usual]
    if isinstance(column, str):
        named = [place for place in top if fold(column) in map(fold, rows[place])]
        if named:
            # A title may be the column's name too; the header is as wide as the table.
            return named[1] if named[1:2] == wide[:1] != [] else named[0]
    if wide and not any(cell.strip().isdigit() for cell in rows[wide[0]]):
        return wide[0]
    # A wider row with numbers in it is data with stray delimiters; the header came before it.
    return next((place for place in top if extent(rows[place]) > 1), top[0] if top else 0)


def choose_column(file: str, names: Row, sample: Sequence[Row], column: str | int | None) -> int:
    """The place of the column that was named or numbered, or else of the only one with text."""
    if isinstance(column, int):
        matches = [column - 1] if column <= len(names) else []
    elif column is not None:
        matches = [place for place, name in enumerate(names) if name == column]
        matches = matches or [
            place for place, name in enumerate(names) if fold(name) == fold(column)
        ]
    else:
        return _only_text_column(file, names, sample)
    if not matches:
        message = f"corpus.column: {file} has no column {column!r}; it has: {listing(names)}"
        raise MissingColumnError(message)
    if len(matches) > 1:
        numbers = listing(place + 1 for place in matches)
        raise NextwordError(
            f"corpus.column: {file} has several columns named {column!r}; give a number: {numbers}"
        )
    return matches[0]


def _only_text_column(file: str, names: Row, sample: Sequence[Row]) -> int:
    textual = [
        place
        for place in range(len(names))
        if len(names) == 1 or is_text([row[place] for row in sample if place < len(row)])
    ]
    if len(textual) > 1:
        found = listing(names[place] for place in textual)
        raise NextwordError(f"corpus.column: {file} has several text columns; choose from: {found}")
    if not textual:
        raise NextwordError(f"corpus.column: {file} has no text column; it has: {listing(names)}")
    return textual[0]


def is_text(cells: Row) -> bool:
    """By a third or more, since a column of numbers may hold the odd note."""
    filled = [cell.strip()[:100] for cell in cells if cell.strip()]
    prose = sum(bool(LETTER.search(cell)) and not NOT_PROSE.fullmatch(cell) for cell in filled)
    return 3 * prose >= len(filled) > 0
