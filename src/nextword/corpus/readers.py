"""Which reader a file gets, and the reader of plain text."""

from collections.abc import Callable, Iterator
from pathlib import Path

from nextword.corpus.delimited import read_delimited
from nextword.corpus.json_records import read_json
from nextword.corpus.sources import MAX_RECORD, Source, find_sources, naming_damage
from nextword.corpus.tables import read_parquet, read_workbook
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

# A reader yields one item a record: its text, or None where it has none.
Reader = Callable[[Source, CorpusParams], Iterator[str | None]]


def read_plain(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    lines = source.lines(corpus.encoding)
    if corpus.unit == "line":
        yield from (line.removesuffix("\n") for line in lines)
        return
    text: list[str] = []
    size = 0
    for number, line in enumerate(lines, 1):
        if line.strip():
            text.append(line.strip())
            size += len(line)
            if size > MAX_RECORD:
                raise source.too_long(number)
        elif text and corpus.unit == "paragraph":
            yield " ".join(text)
            text, size = [], 0
    if text or corpus.unit == "file":
        yield " ".join(text)


def read_page(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    """A web page is one text, since its tags and scripts run over its lines."""
    return read_plain(source, corpus.model_copy(update={"unit": "file"}))


PLAIN = (
    "",
    ".txt",
    ".text",
    ".md",
    ".rst",
    ".tokens",
    ".raw",
    ".train",
    ".valid",
    ".test",
)
READERS: dict[str, Reader] = {
    **dict.fromkeys(PLAIN, read_plain),
    **dict.fromkeys((".csv", ".tsv"), read_delimited),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".html", ".htm"), read_page),
    ".parquet": read_parquet,
    ".xlsx": read_workbook,
}
# A lone file with any other ending is taken for plain text.
NOT_TEXT = ".7z .bz2 .doc .docx .epub .ods .pdf .rtf .tar .tgz .xls .xml .xz .zip .zst".split()
PAPERWORK = ("readme", "license", "licence", "copying")


def readable_sources(corpus: Path) -> list[Source]:
    """The corpus's files, less those of other kinds and a download's paperwork, which are named."""
    found = find_sources(corpus)
    if len(found) == 1 and found[0].suffix not in NOT_TEXT:
        return found
    readable, skipped = [], []
    for source in found:
        if source.suffix in READERS and source.inner.stem.lower() not in PAPERWORK:
            readable.append(source)
        else:
            skipped.append(source.inner)
    if not readable:
        raise NextwordError(
            f"corpus.path: {corpus} has nothing to read; found: {listing(skipped)}; "
            f"readable, also in .gz or .zip: {listing(filter(None, READERS))}"
        )
    if skipped:
        print(f"skipped {len(skipped)} files that are not corpus text: {listing(skipped, 5)}")
    return readable


def read_texts(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    with naming_damage(source.name):
        yield from READERS.get(source.suffix, read_plain)(source, corpus)
