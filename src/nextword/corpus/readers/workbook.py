"""The reader of xlsx."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from nextword.corpus.readers.columns import MissingColumnError
from nextword.corpus.readers.headers import NumberedRows, extent, read_column
from nextword.corpus.sources import Record, Source, whole_characters
from nextword.corpus.unpacking import check_expansion
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams


def read_workbook(source: Source, corpus: CorpusParams, whole: bool) -> Iterator[Record]:
    """The column from every sheet that has it."""
    import openpyxl

    with source.path.open("rb") as file:
        # zipfile never reads past a member's declared size, so the declarations can be trusted.
        check_expansion(source, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in workbook if any(extent(row) for _, row in _cells(sheet))]
        if not sheets:
            raise NextwordError(
                f"{source.name} has no cells that can be read; if it was saved as Strict Open "
                "XML, save it as an ordinary Excel workbook, or as CSV"
            )
        if len(sheets) > 1 and isinstance(corpus.column, int):
            titles = listing(sheet.title for sheet in sheets)
            raise NextwordError(f"corpus.column: name it, as {source.name} has sheets {titles}")
        if len(sheets) > 1:  # only a name can tell which of them hold the text
            corpus = corpus.model_copy(update={"column": corpus.column or "text"})
        missing = {}
        for sheet in sheets:
            try:
                yield from read_column(source, _cells(sheet), corpus, whole)
            except MissingColumnError as error:
                missing[sheet.title] = error
        if len(missing) == len(sheets):
            raise max(missing.values(), key=lambda error: error.columns)
        if missing:
            source.decisions.append(f"sheets without it skipped: {listing(missing)}")


def _cells(sheet: Any) -> NumberedRows:
    from openpyxl.utils.escape import unescape  # Excel stores a control character as _x000B_

    sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
    rows: Iterable[tuple[object, ...]] = sheet.iter_rows(values_only=True)
    for line, row in enumerate(rows, 1):
        yield line, ["" if cell is None else whole_characters(unescape(str(cell))) for cell in row]
