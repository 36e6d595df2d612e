"""The reader of JSON Lines and of a JSON array, which holds one record in memory at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from nextword.corpus.columns import SAMPLE_ROWS, choose_column, fold
from nextword.corpus.sources import MAX_RECORD, Source
from nextword.project.params import CorpusParams

CHUNK = 1 << 20
SPACE = re.compile(r"[\s\ufeff]*")
HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # left where a text was cut inside an emoji
# Numbers keep their spelling. NaN is how pandas writes a missing value.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read_json(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    with source.text(corpus.encoding) as file:
        records = _records(_Scanner(file, source, corpus.encoding))
        head = list(islice(records, SAMPLE_ROWS))
        objects = [record for _, record in head if isinstance(record, dict)]
        name = _choose_field(source, objects, corpus.column) if objects else None
        for line, record in chain(head, records):
            value = _field(record, name) if name and isinstance(record, dict) else record
            if isinstance(value, dict | list):
                raise source.broken(line, f"{name or 'the record'} is a list or object, not text")
            if isinstance(value, bool):
                value = json.dumps(value)
            yield value if not value or value.isascii() else HALF_CHARACTER.sub("\ufffd", value)


def _choose_field(source: Source, objects: list[dict[str, Any]], column: str | int | None) -> str:
    spellings = dict.fromkeys(key for record in objects for key in record)
    if isinstance(column, str) and column in spellings:
        return column
    names = list({fold(key): key for key in spellings}.values())
    by_name = [] if column else [{fold(key): row[key] for key in row} for row in objects]
    keys = list(map(fold, names))
    sample = [
        [row[key] if isinstance(row.get(key), str) else "" for key in keys] for row in by_name
    ]
    return names[choose_column(source.name, names, sample, column)]


def _field(record: dict[str, Any], name: str) -> Any:
    if name in record:
        return record[name]
    return next((value for key, value in record.items() if fold(key) == fold(name)), None)


def _records(scanner: "_Scanner") -> Iterator[tuple[int, Any]]:
    """Each record with its line: the values in the file, with any outermost array opened."""
    while scanner.peek():
        if not scanner.take("["):
            yield scanner.line, scanner.value()
            continue
        while not scanner.take("]"):
            yield scanner.line, scanner.value()
            if not scanner.take(",") and scanner.peek() != "]":
                raise scanner.source.broken(scanner.line, "not valid JSON (expecting ',' or ']')")
        if scanner.peek():
            cause = "more follows the array; records must be objects or strings"
            raise scanner.source.broken(scanner.line, cause)


class _Scanner:
    def __init__(self, file: IO[str], source: Source, encoding: str) -> None:
        self.file, self.source, self.encoding = file, source, encoding
        self.buffer, self.place, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end of the file."""
        while True:
            space = SPACE.match(self.buffer, self.place)
            self._advance(space.end() if space else self.place)
            if self.place < len(self.buffer) or not self._read_more():
                return self.buffer[self.place : self.place + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.place += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.place)
            except RecursionError as error:
                raise self.source.broken(self.line, "JSON nested past the limit") from error
            except json.JSONDecodeError as error:
                # No token spans lines, so with a line end still to come, more input cannot help.
                if self.buffer.find("\n", error.pos) >= 0 or not self._read_more():
                    raise self.source.broken(self.line, f"not valid JSON ({error.msg})") from error
            else:
                if end - self.place > MAX_RECORD:
                    raise self.source.too_long(self.line)
                if end < len(self.buffer) or not self._read_more():
                    self._advance(end)
                    return value

    def _advance(self, place: int) -> None:
        self.line += self.buffer.count("\n", self.place, place)
        self.place = place

    def _read_more(self) -> bool:
        unread = len(self.buffer) - self.place
        if unread > MAX_RECORD:
            raise self.source.too_long(self.line)
        more = self.file.read(max(CHUNK, unread))  # doubling keeps a long record linear
        if "\0" in more:
            raise self.source.not_text(self.encoding)
        if more:
            self.buffer, self.place = self.buffer[self.place :] + more, 0
        return bool(more)
