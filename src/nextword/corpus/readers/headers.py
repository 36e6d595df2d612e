"""Reading a column from rows of cells, which may have titles above their header, or no header."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from statistics import multimode

from nextword.corpus.readers.columns import (
    SAMPLE_ROWS,
    Column,
    choose_column,
    distinct_names,
    matching,
    named_column,
)
from nextword.corpus.sources import Record, Source
from nextword.project.params import CorpusParams

MAX_TITLE_ROWS = 30
MAX_NAME_WORDS = 4

Row = Sequence[str]
NumberedRows = Iterator[tuple[int, Row]]  # each with its line


def read_column(
    source: Source,
    rows: NumberedRows,
    corpus: CorpusParams,
    whole: bool,
    checked: Callable[[NumberedRows, int, int], NumberedRows] = lambda rows, width, place: rows,
) -> Iterator[Record]:
    """The text of each row under the header. `checked` may refuse rows of the wrong shape."""
    head = list(islice(dropwhile(lambda numbered: not extent(numbered[1]), rows), SAMPLE_ROWS))
    if not head:
        return
    sample = [row for _, row in head]
    setting, beside = corpus.beside_text
    named = corpus.column if isinstance(corpus.column, str) else beside
    header = find_header(sample, named if corpus.header else None)
    line, names = head[header]
    first = header + 1
    if not corpus.header:
        names, first = [str(place + 1) for place in range(len(names))], 0
    elif not isinstance(named, str) and looks_like_data(names, sample[first:]):
        cure = "set corpus.header to false, or name corpus.column"
        raise source.broken(line, f"this looks like text, not a header: {cure}")
    elif header:
        source.decisions.append(f"titles skipped above the header on line {line}")
    columns = [Column(name, _cells(sample[first:], place)) for place, name in enumerate(names)]
    place = choose_column(source, columns, corpus)
    others = {at: name for at, name in enumerate(distinct_names(names)) if at != place}
    if beside is not None:
        others = {named_column(source.name, names, beside, setting): str(beside)}
    for _, row in checked(chain(head[first:], rows), len(names), place):
        is_header = first and row == names  # files that were joined end to end repeat theirs
        text = row[place] if place < len(row) and row[place].strip() and not is_header else None
        if not whole:
            yield text, None
        elif not is_header and (row if len(names) == 1 else extent(row)):
            yield text, {name: row[at] if at < len(row) else "" for at, name in others.items()}


def extent(row: Row) -> int:
    """A row's width, not counting empty cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def find_header(rows: Sequence[Row], column: str | int | None) -> int:
    """The place of the row of column names, which may have titles and empty rows above it."""
    top = [place for place, row in enumerate(rows) if extent(row)][:MAX_TITLE_ROWS]
    usual = max(multimode(filter(None, map(extent, rows))), default=0)
    wide = next((place for place in top if extent(rows[place]) >= usual), None)
    named = [place for place in top if isinstance(column, str) and matching(rows[place], column)]
    if named:
        # A title may be the column's name too; the header is as wide as the table.
        return wide if wide in named[:2] else named[0]
    if wide is not None and not any(cell.strip().isdigit() for cell in rows[wide]):
        return wide
    # A wider row with numbers in it is data with stray delimiters; the header came before it.
    return next((place for place in top if extent(rows[place]) > 1), top[0] if top else 0)


def looks_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has a sentence, or a cell that its column has again, and no cell says `text`."""
    others = [other for other in below if other != row]
    return not matching(row, "text") and any(
        len(cell.split()) > MAX_NAME_WORDS
        or (len(cell.split()) > 2 and cell.rstrip().endswith((".", "!")))
        or (bool(cell.strip()) and _cells(others, place).count(cell) > len(others) / 10)
        for place, cell in enumerate(row)
    )


def _cells(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]
