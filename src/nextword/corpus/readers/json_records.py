"""The reader of JSON Lines and of a JSON array, which holds one record in memory at a time."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, repeat
from typing import Any

from nextword.corpus.readers.columns import SAMPLE_ROWS, matching
from nextword.corpus.readers.nested import choose_field
from nextword.corpus.sources import BLOCK, MAX_RECORD, GrammarError, Record, Source
from nextword.project.params import CorpusParams

SPACE = re.compile(r"[\s\ufeff]*")
ASSIGNMENT = r"(?:(?:var|let|const) )?[\w$.]+\s*="  # how exports wrap JSON as a script


class Number(str):
    """As it was spelled, for where it is the text."""


# NaN is how pandas writes a missing value.
DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=lambda _: None)


def read_json(source: Source, corpus: CorpusParams, whole: bool) -> Iterator[Record]:
    records = partial(json_rows, source, corpus.encoding)
    head = list(islice(records(), SAMPLE_ROWS))
    if len(head) == SAMPLE_ROWS and isinstance(corpus.column, str):  # the field may start later
        key = corpus.column.partition(".")[0]
        if not any(isinstance(each, dict) and matching(list(each), key) for each in head):
            head += islice(
                (each for each in records() if isinstance(each, dict) and key in each), 99
            )
            head = head[-SAMPLE_ROWS:]
    if not head:
        return
    field = choose_field(source, head, corpus)
    for record in records():
        if whole:
            yield from ((text, as_numbers(others)) for text, others in field.records(record))
        else:
            yield from zip(field.texts(record), repeat(None))


def json_rows(source: Source, encoding: str) -> Iterator[Any]:
    """Each record as it is, but that a number is its spelling."""
    return _records(_Scanner(source, source.blocks(encoding, BLOCK)))


def as_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: as_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_numbers, value))
    return json.loads(value) if isinstance(value, Number) else value


def _records(scanner: _Scanner) -> Iterator[Any]:
    """The values in the file, with any outermost array opened."""
    scanner.skip(ASSIGNMENT)
    while scanner.peek():
        if not scanner.take("["):
            yield scanner.value()
            scanner.take(";")
            continue
        while not scanner.take("]"):
            yield scanner.value()
            if not scanner.take(",") and scanner.peek() != "]":
                raise scanner.invalid("expecting ',' or ']'")
        scanner.take(";")
        if scanner.peek():
            cause = "more follows the array; records must be objects or strings"
            raise scanner.source.broken(scanner.line, cause)


class _Scanner:
    def __init__(self, source: Source, blocks: Iterator[str]) -> None:
        self.source, self.blocks = source, blocks
        self.buffer, self.place, self.line = "", 0, 1

    def skip(self, pattern: str) -> None:
        if self.peek() and (found := re.compile(pattern).match(self.buffer, self.place)):
            self._advance(found.end())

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
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.place)
            except RecursionError as error:
                raise self.source.broken(self.line, "JSON nested past the limit") from error
            except json.JSONDecodeError as error:
                # No token spans lines, so with a line end still to come, more input cannot help.
                if self.buffer.find("\n", error.pos) >= 0 or not self._read_more():
                    raise self.invalid(error.msg) from error
            else:
                if end - self.place > MAX_RECORD:
                    raise self.source.too_long(self.line)
                if end < len(self.buffer) or not self._read_more():
                    self._advance(end)
                    return value

    def invalid(self, cause: str) -> GrammarError:
        return self.source.ungrammatical(self.line, f"not valid JSON ({cause})")

    def _advance(self, place: int) -> None:
        self.line += self.buffer.count("\n", self.place, place)
        self.place = place

    def _read_more(self) -> bool:
        unread = len(self.buffer) - self.place
        if unread > MAX_RECORD:
            raise self.source.too_long(self.line)
        more = "".join(islice(self.blocks, 1 + unread // BLOCK))  # doubling keeps it linear
        if more:
            self.buffer, self.place = self.buffer[self.place :] + more, 0
        return bool(more)
