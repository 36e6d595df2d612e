"""Finding a corpus's files in folders and archives, and opening them as bytes or as text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from nextword.project.errors import NextwordError
from nextword.project.files import files_under, is_hidden

MAX_RECORD = 1 << 27  # characters; the 100-million-character line of text8 fits
# Text compresses 3 to 10 times. A small file may expand freely, since it costs little.
MAX_EXPANSION = 200
FREE_EXPANSION = 1 << 26

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Source:
    """One file, which may lie inside an archive."""

    name: str  # as messages give it
    inner: PurePosixPath  # its path within the corpus, less any .gz
    open: Opener

    @property
    def suffix(self) -> str:
        return self.inner.suffix.lower()

    @contextmanager
    def text(self, encoding: str) -> Iterator[IO[str]]:
        try:
            with self.open() as binary:
                yield io.TextIOWrapper(binary, "utf-8-sig" if encoding == "utf-8" else encoding)
        except UnicodeError as error:
            raise self.not_text(encoding, "some bytes do not decode") from error

    def lines(self, encoding: str) -> Iterator[str]:
        with self.text(encoding) as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_RECORD + 2), ""), 1):
                if "\0" in line:
                    raise self.not_text(encoding)
                if len(line) > MAX_RECORD + 1:
                    raise self.too_long(number)
                yield line

    def broken(self, line: int, cause: object) -> NextwordError:
        return NextwordError(f"{self.name}, line {line}: {cause}")

    def too_long(self, line: int) -> NextwordError:
        return self.broken(line, f"one record is over the limit of {MAX_RECORD:,} characters")

    def not_text(self, encoding: str, cause: str = "it has NUL characters") -> NextwordError:
        return NextwordError(
            f"{self.name} is not {encoding} text ({cause}): save it as UTF-8, or set "
            "corpus.encoding to the encoding it has, such as cp1252 or utf-16"
        )


def find_sources(corpus: Path) -> list[Source]:
    """Every file of the corpus, in name order, with zips opened and .gz seen through."""
    base = corpus if corpus.is_dir() else corpus.parent
    sources = []
    for file in files_under(corpus):
        inner = PurePosixPath(file.relative_to(base).as_posix())
        source = Source(str(file), inner, cast(Opener, partial(file.open, "rb")))
        sources += _members(file, source) if source.suffix == ".zip" else [source]
    return [_gunzipped(source) if source.suffix == ".gz" else source for source in sources]


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise NextwordError(
            f"{name} expands to over {MAX_EXPANSION} times its size, which is the limit; "
            "if it really is text, unpack it and point corpus.path at that"
        )


def check_zip(name: str, archive: zipfile.ZipFile) -> None:
    """zipfile never reads past a member's declared size, so the declarations can be trusted."""
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise NextwordError(f"{name} needs a password: unpack it first")
    packed = sum(member.compress_size for member in members)
    check_expansion(name, packed, sum(member.file_size for member in members))


@contextmanager
def naming_damage(name: str, *more: type[Exception]) -> Iterator[None]:
    """Say which file it was when a library finds one cut short or corrupt."""
    kinds: tuple[type[Exception], ...]
    kinds = (OSError, EOFError, NotImplementedError, zlib.error, zipfile.BadZipFile, *more)
    try:
        yield
    except kinds as error:
        raise NextwordError(f"{name} cannot be read: {error}") from error


def _members(file: Path, source: Source) -> list[Source]:
    with naming_damage(source.name):
        archive = zipfile.ZipFile(file)  # stays open for as long as its members are wanted
    check_zip(source.name, archive)
    folder = source.inner.with_suffix("")
    return [
        Source(f"{source.name}/{name}", folder / name.lstrip("/"), partial(archive.open, name))
        for name in sorted(set(archive.namelist()))
        if not name.endswith("/") and not any(map(is_hidden, PurePosixPath(name).parts))
    ]


def _gunzipped(source: Source) -> Source:
    # A gzip file does not declare its size. A pass that only counts refuses a bomb at once.
    with naming_damage(source.name), source.open() as packed, gzip.open(packed) as unpacked:
        while unpacked.read(1 << 22):
            check_expansion(source.name, packed.tell(), unpacked.tell())

    @contextmanager
    def open_unpacked() -> Iterator[IO[bytes]]:
        with source.open() as packed, gzip.open(packed) as unpacked:
            yield cast(IO[bytes], unpacked)

    return Source(source.name, source.inner.with_suffix(""), open_unpacked)
