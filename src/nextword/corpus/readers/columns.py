"""Choosing the column or field that holds the text, whatever file it came from."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

SAMPLE_ROWS = 1000
LETTER = re.compile(r"[^\W\d_]")
# Letters that turn up in columns of numbers, flags and dates.
NOT_PROSE = re.compile(r"n/?a|nan|null|none|true|false|[\d\W]+(?:[et][\d\W]+z?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    name: str
    sample: Sequence[str]

    @property
    def size(self) -> int:
        return sum(map(len, self.sample))

    @property
    def may_be_text(self) -> bool:
        """One that is empty as far as the sample goes may fill further down."""
        unseen = len(self.sample) > SAMPLE_ROWS / 2 and not self.size and bool(self.name.strip())
        return unseen or is_text(self.sample)


class MissingColumnError(NextwordError):
    def __init__(self, message: str, columns: int = 0) -> None:
        super().__init__(message)
        self.columns = columns  # how many there are


def choose_column(source: Source, columns: list[Column], corpus: CorpusParams) -> int:
    """The place of the column that was named or numbered, or else of the one that is the text."""
    names = [column.name for column in columns]
    setting, beside = corpus.beside_text
    targets = [] if beside is None else matching(names, beside)
    if corpus.column is None:
        place = _text_column(source.name, columns, besides=targets)
    else:
        place = named_column(source.name, names, corpus.column)
    if place in targets:
        raise NextwordError(f"corpus.{setting} is {beside!r}, which is the text's own column")
    source.decisions.append(f"column {columns[place].name!r:.60}")
    return place


def matching(names: Sequence[str], wanted: str | int) -> list[int]:
    if isinstance(wanted, int):
        return [wanted - 1] if wanted <= len(names) else []
    exact = [place for place, name in enumerate(names) if name == wanted]
    return exact or [place for place, name in enumerate(names) if fold(name) == fold(wanted)]


def distinct_names(names: Sequence[str]) -> list[str]:
    """A column with no name, or with an earlier one's, gets its number too."""
    return [
        name if name and name not in names[: number - 1] else f"{name or 'column'}_{number}"
        for number, name in enumerate(names, 1)
    ]


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().lstrip("\ufeff").split())


def is_text(cells: Sequence[str]) -> bool:
    """By a third or more, since a column of numbers may hold the odd note."""
    filled = [cell.strip()[:100] for cell in cells if cell.strip()]
    prose = sum(bool(LETTER.search(cell)) and not NOT_PROSE.fullmatch(cell) for cell in filled)
    return 3 * prose >= len(filled) > 0


def named_column(file: str, names: Sequence[str], wanted: str | int, key: str = "column") -> int:
    matches = matching(names, wanted)
    if not matches:
        message = f"corpus.{key}: {file} has no column {wanted!r}; it has: {listing(names)}"
        raise MissingColumnError(message, len(names))
    if len(matches) > 1:
        numbers = listing(place + 1 for place in matches)
        raise NextwordError(
            f"corpus.{key}: {file} has several columns named {wanted!r}; give a number: {numbers}"
        )
    return matches[0]


def _text_column(file: str, columns: list[Column], besides: list[int]) -> int:
    names = [column.name for column in columns]
    textual = [
        place
        for place, c in enumerate(columns)
        if len(columns) == 1 or (c.may_be_text and place not in besides)
    ]
    if not textual:
        raise NextwordError(f"corpus.column: {file} has no text column; it has: {listing(names)}")
    textual.sort(key=lambda place: -columns[place].size)
    if set(textual) & set(matching(names, "text")):
        return named_column(file, names, "text")
    # Deeper down, a field called `text` may be only a hashtag's or a link's.
    if len(textual) == 1 or re.search(r"(?:^|\.)text(?:\.\*)?$", fold(names[textual[0]])):
        return textual[0]
    if len({names[place] for place in textual}) < len(textual):
        names = [f"{place} ({name})" for place, name in enumerate(names, 1)]
    raise NextwordError(
        f"{file} has several text columns, so set corpus.column (COLUMN= for make) to one; "
        f"the fullest first: {listing(names[place] for place in textual)}"
    )
