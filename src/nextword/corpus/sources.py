"""One file of a corpus: its text, its faults, and what was decided about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from nextword.project.errors import NextwordError

MAX_RECORD = 1 << 27  # characters; the 100-million-character line of text8 fits
BLOCK = 1 << 20
HEAD = 1 << 18  # the characters by which a file is judged

# A row of a table: its text, if it has one, and its other columns, if they were asked for.
Record = tuple[str | None, dict[str, Any] | None]


class GrammarError(NextwordError):
    """The text breaks the rules of its format, so it may be in another."""


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # as messages give it
    inner: PurePosixPath  # its path within the corpus, less any .gz or the like
    path: Path  # where its bytes are, unpacked
    decisions: list[str] = field(default_factory=list)  # for the log and the report

    def blocks(self, encoding: str, size: int = BLOCK) -> Iterator[str]:
        try:
            with self.path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding) as file:
                while block := file.read(size):
                    if "\0" in block:
                        raise self._not_text(encoding, "it has NUL characters")
                    yield block
        except UnicodeError as error:
            raise self._not_text(encoding, "some bytes do not decode") from error

    def head(self, encoding: str) -> list[str]:
        """The first lines, less one that is cut short."""
        block = next(self.blocks(encoding, HEAD), "")
        lines = block.split("\n")
        return lines[:-1] if len(block) == HEAD and len(lines) > 1 else lines

    def lines(self, encoding: str) -> Iterator[str]:
        """Without their ends."""
        rest, number = "", 1
        for block in self.blocks(encoding):
            first, *others = block.split("\n")
            rest += first
            if len(rest) > MAX_RECORD:
                raise self.too_long(number)
            if others:
                yield rest
                number += len(others)
                rest = others.pop()
                yield from others
        if rest:
            yield rest

    def broken(self, line: int, cause: object) -> NextwordError:
        return NextwordError(f"{self.name}, line {line}: {cause}")

    def ungrammatical(self, line: int, cause: str) -> GrammarError:
        return GrammarError(self.broken(line, cause))

    def too_long(self, line: int) -> NextwordError:
        return self.broken(line, f"one record is over the limit of {MAX_RECORD:,} characters")

    def _not_text(self, encoding: str, cause: str) -> NextwordError:
        return NextwordError(
            f"{self.name} is not {encoding} text ({cause}): save it as UTF-8, or set "
            "corpus.encoding to the encoding it has, such as cp1252 or utf-16; "
            "if it is packed, give it its ending"
        )


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    """Say which file it was when a library finds one cut short or corrupt."""
    try:
        yield
    except NextwordError, MemoryError:
        raise
    except Exception as error:  # each format's library raises its own kinds
        raise NextwordError(f"{name} cannot be read: {error}") from error


def whole_characters(text: str) -> str:
    """Escapes can spell half of an emoji, which no file can hold."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
