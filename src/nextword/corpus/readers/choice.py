"""Giving each file its reader, and seeing that every setting has an effect."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from nextword.corpus.readers.arrow_tables import read_arrow
from nextword.corpus.readers.columns import SAMPLE_ROWS
from nextword.corpus.readers.conll import read_conll
from nextword.corpus.readers.delimited import read_delimited
from nextword.corpus.readers.json_records import read_json
from nextword.corpus.readers.plain import read_page, read_plain
from nextword.corpus.readers.prose_formats import read_mail, read_markdown
from nextword.corpus.readers.recognition import (
    JSON,
    ending_of,
    is_word_a_line,
    promised_format,
    recognize,
)
from nextword.corpus.readers.subtitles import read_subtitles
from nextword.corpus.readers.workbook import read_workbook
from nextword.corpus.sources import GrammarError, Record, Source, naming_damage
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams, FileFormat


@dataclass(frozen=True)
class Reader:
    title: str
    # Yields one item a record: its text, or None where it has none.
    read: Callable[[Source, CorpusParams], Iterator[str | None]]
    settings: tuple[str, ...]  # those of SETTINGS that it heeds
    records: Callable[[Source, CorpusParams, bool], Iterator[Record]] | None = None  # of a table

    @classmethod
    def of_table(
        cls,
        title: str,
        records: Callable[[Source, CorpusParams, bool], Iterator[Record]],
        settings: tuple[str, ...],
    ) -> Reader:
        def read(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
            return (text for text, _ in records(source, corpus, False))

        return cls(title, read, settings, records)


# What each is when it is not set.
SETTINGS = {
    "column": "null (COLUMN=null for make)",
    "header": "true",
    "encoding": "utf-8",
    "unit": "auto",
}
READERS: dict[FileFormat, Reader] = {
    "text": Reader("plain text", read_plain, ("unit", "encoding")),
    "table": Reader.of_table("a table", read_delimited, ("column", "header", "encoding")),
    "json": Reader.of_table("JSON", read_json, ("column", "unit", "encoding")),
    "parquet": Reader.of_table("Parquet", read_arrow, ("column", "unit")),
    "arrow": Reader.of_table("Arrow", read_arrow, ("column", "unit")),
    "xlsx": Reader.of_table("a workbook", read_workbook, ("column", "header")),
    "html": Reader("a web page", read_page, ("encoding",)),
    "markdown": Reader("Markdown", read_markdown, ("unit", "encoding")),
    "mail": Reader("e-mail", read_mail, ()),
    "subtitles": Reader("subtitles", read_subtitles, ("encoding",)),
    "conll": Reader("CoNLL", read_conll, ("column", "encoding")),
}


def choose_readers(
    sources: list[Source], corpus: CorpusParams, task: str = "language"
) -> dict[Source, Reader]:
    readers = {source: READERS[_format_of(source, corpus, task)] for source in sources}
    given = _given_settings(corpus)
    for name in given:
        if not any(name in reader.settings for reader in readers.values()):
            first = sources[0]
            raise NextwordError(
                f"corpus.{name} is {getattr(corpus, name)!r}, but {first.name} is "
                f"{readers[first].title}, which has no use for it: set it to {SETTINGS[name]}, "
                "or set corpus.format to what the file is"
            )
    for source, reader in readers.items():
        idle = [f"corpus.{name}" for name in given if name not in reader.settings]
        source.decisions.append(reader.title + f" (no use for {listing(idle)})" * bool(idle))
    return readers


def read_texts(source: Source, reader: Reader, corpus: CorpusParams) -> Iterator[str | None]:
    try:
        with naming_damage(source.name):
            texts = reader.read(source, corpus)
            if "column" in reader.settings and corpus.column is None:
                texts = _mostly_filled(texts, source)
            yield from matches(texts, corpus.pattern) if corpus.pattern else texts
    except NextwordError as error:
        in_doubt = reader == READERS["table"] or isinstance(error, GrammarError)
        if in_doubt and promised_format(source, corpus) == "auto":
            cure = f"It looks like {reader.title}; if it is prose, set corpus.format to text"
            raise NextwordError(f"{error}. {cure}") from error
        raise


def _format_of(source: Source, corpus: CorpusParams, task: str) -> FileFormat:
    with naming_damage(source.name):
        promised = promised_format(source, corpus)
        if task == "tag" and promised in ("auto", "table"):  # a word and its tag are two columns
            head = source.head(corpus.encoding)
            if JSON.match("\n".join(head).lstrip()):
                return "json"
            if ending_of(source) != ".csv" and is_word_a_line(head):
                return "conll"
        return recognize(source, corpus) if promised == "auto" else promised


def _given_settings(corpus: CorpusParams) -> list[str]:
    given = [name for name in SETTINGS if getattr(corpus, name) != getattr(CorpusParams(), name)]
    # A row, a cue or a sentence is the line of its format.
    return [name for name in given if (name, corpus.unit) != ("unit", "line")]


def _mostly_filled(texts: Iterator[str | None], source: Source) -> Iterator[str | None]:
    """A column was chosen by the first records. The rest may show that it was the wrong one."""
    head = list(islice(texts, SAMPLE_ROWS))
    yield from head
    later = missing = 0
    for text in texts:
        later, missing = later + 1, missing + (text is None)
        yield text
    if missing > 100 + later * (head.count(None) / SAMPLE_ROWS + 0.25):
        raise NextwordError(
            f"{source.name} was read as {', '.join(source.decisions)}, but {missing:,} of its "
            "later records have no text there: set corpus.column to the one that is meant"
        )


def matches(texts: Iterable[str | None], pattern: str) -> Iterator[str | None]:
    find = re.compile(pattern, re.DOTALL).findall
    for text in texts:
        yield from list(filter(None, find(text or ""))) or [None]
