"""Reading a file or a pipe in batches of lines, without ever waiting for a batch to fill."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager

from nextword.project.errors import NextwordError
from nextword.tokens.vocabulary import LONGEST_TEXT

BLOCK_BYTES = 1 << 18


@contextmanager
def arriving_lines(
    file: str,
    encoding: str,
    advice: str = "give a text file, and its encoding as --encoding",
    longest: int = LONGEST_TEXT,
) -> Iterator[Iterator[list[str]]]:
    with open(0 if file == "-" else file, "rb", buffering=0) as source:  # noqa: PTH123
        yield _batches(
            source.fileno(), "standard input" if file == "-" else file, encoding, advice, longest
        )


def _batches(
    descriptor: int, name: str, encoding: str, advice: str, longest: int
) -> Iterator[list[str]]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    rest, done, block = "", 0, b"not yet read"
    while block:
        block = os.read(descriptor, BLOCK_BYTES)
        try:
            text = rest + decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            line = done + 1 + error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise NextwordError(f"{name}, line {line}: not {encoding} text; {advice}") from error
        except UnicodeError as error:  # such as UTF-16 with no byte-order mark
            raise NextwordError(f"{name} is not {encoding} text: {advice}") from error
        if "\0" in text:
            raise NextwordError(f"{name} has NUL characters: {advice}")
        *lines, rest = (text if done else text.removeprefix("\ufeff")).split("\n")
        if len(lines[0] if lines else rest) > longest:
            raise NextwordError(f"{name}, line {done + 1}: over {longest:,} characters")
        done += len(lines)
        yield [rest] if rest and not block else lines
