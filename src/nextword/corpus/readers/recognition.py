"""What format a file is in: by its ending or, where that promises nothing, by its first lines."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise

from nextword.corpus.readers.columns import fold
from nextword.corpus.readers.delimited import DELIMITERS, Dialect
from nextword.corpus.readers.json_records import ASSIGNMENT
from nextword.corpus.readers.leftovers import FEWEST_LINES, needed_pattern, share
from nextword.corpus.readers.subtitles import TIMES
from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams, FileFormat

BY_FORMAT: dict[FileFormat, list[str]] = {
    "auto": ["", *".txt .text .rst .tokens .raw .train .valid .dev .test".split()],
    "table": [".csv", ".tsv"],
    "json": [".json", ".jsonl", ".ndjson"],
    "parquet": [".parquet", ".pq"],
    "arrow": [".arrow", ".feather"],
    "xlsx": [".xlsx", ".xlsm"],
    "html": [".html", ".htm", ".xhtml"],
    "markdown": [".md", ".markdown"],
    "mail": [".eml", ".mbox"],
    "subtitles": [".srt", ".vtt", ".sbv"],
    "conll": [".conll", ".conllu", ".iob", ".bio"],
}
ENDINGS = {ending: name for name, endings in BY_FORMAT.items() for ending in endings}
SAMPLE_LINES = 1000

JSON = re.compile(
    rf"""(?:{ASSIGNMENT})?[\s\[]{{0,99}}(?:\{{\s*["']|\[\s*(["'])(?:(?!\1)[^\\]|\\.)*+\1\s*[,\]])"""
)
PAGE = re.compile(r"(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.IGNORECASE)
MAIL = re.compile(r"(?:From .*\n)?(?=(?:.+\n)*?From: )(?:[\w-]+:.*\n(?:[ \t].*\n)*){3}")
HEADER = re.compile(rf'"?\w*"?([{DELIMITERS}])"?\w+"?(?:\1"?\w+"?)*')
TAG = re.compile(r"[A-Z][A-Z$]{0,5}(?:-\S+)?|\W+|_")


def ending_of(source: Source) -> str:
    """What follows the dot of a shard's name, such as `news.en-00001-of-00100`, is no ending."""
    ending = source.inner.suffix.lower()
    return ending if re.fullmatch(r"\.\d?[a-z][a-z\d]{0,7}", ending) else ""


def promised_format(source: Source, corpus: CorpusParams) -> FileFormat:
    """By the setting or the ending; `auto` if neither tells."""
    return ENDINGS.get(ending_of(source), "auto") if corpus.format == "auto" else corpus.format


def recognize(source: Source, corpus: CorpusParams) -> FileFormat:
    """By the content. Structure that no reader takes apart is refused, not learnt as prose."""
    if corpus.pattern and corpus.column is None:  # it says where the text is
        return "text"
    head = source.head(corpus.encoding)[:SAMPLE_LINES]
    start, lines = "\n".join(head).lstrip(), [line.strip() for line in head if line.strip()]
    if JSON.match(start):
        return "json"
    if MAIL.match(start):
        return "mail"
    if PAGE.match(start):
        return "html"
    if share(TIMES, lines) > 0.1 or start.startswith("WEBVTT"):
        return "subtitles"
    if _is_conll(head):
        return "conll"
    if _names_the_column(lines, corpus.column) or _is_table(lines):
        return "table"
    if pattern := needed_pattern(ending_of(source), lines):
        raise NextwordError(
            f"{source.name} has times, labels or markup round its text: set corpus.pattern to take "
            f"the text out, such as '{pattern}', or corpus.format to text to learn it as it is"
        )
    return "text"


def has_columns(lines: list[str]) -> bool:
    """Whether these first lines are a table's, or JSON's."""
    lines = [line.strip() for line in lines[:SAMPLE_LINES] if line.strip()]
    # A table of a few rows shows only by its header.
    header = HEADER.fullmatch(lines[0]) if len(lines) > 1 else None
    if header and all(line.count(header[1]) >= lines[0].count(header[1]) for line in lines):
        return True
    return bool(lines) and (bool(JSON.match("\n".join(lines))) or _is_table(lines))


def is_word_a_line(head: list[str]) -> bool:
    """Where tags are expected anyway, they may be of any kind."""
    rows = [line.split("\t" if "\t" in line else None) for line in head if line.strip()]
    widths = Counter(len(row) for row in rows if not row[0].startswith("#"))
    gaps = sum(bool(line.strip()) and not before.strip() for before, line in pairwise(head))
    short = sum(len(row[0].split()) < 3 for row in rows) > 0.5 * len(rows)
    even = any(width > 1 and count > 0.8 * widths.total() for width, count in widths.most_common(1))
    return short and even and 0 < 1.5 * gaps < len(rows) - 2


def _is_conll(head: list[str]) -> bool:
    """A word a line with its tags, and empty lines between sentences."""
    rows = [line.split() for line in head if line.strip() and not line.startswith("# ")]
    if len(rows) < FEWEST_LINES or all(map(str.strip, head[:-1])):
        return False
    width, alike = Counter(map(len, rows)).most_common(1)[0]
    tagged = sum(any(map(TAG.fullmatch, row[1:])) for row in rows)
    return width > 1 and min(alike, tagged) > 0.95 * len(rows)


def _names_the_column(lines: list[str], column: str | int | None) -> bool:
    cells = re.split(f"[{DELIMITERS}]", lines[0]) if lines else []
    return isinstance(column, str) and fold(column) in (fold(cell.strip('"')) for cell in cells)


def _is_table(lines: list[str]) -> bool:
    """Nearly every line has as many cells. A comma in prose has a space after it."""
    lines = [re.sub(r"(?<=:\d\d),(?=\d+ )", "", line) for line in lines]  # a log's milliseconds
    text = "\n".join(lines)
    for delimiter in DELIMITERS:
        if delimiter in ",;" and text.count(f"{delimiter} ") > 0.9 * text.count(delimiter):
            continue
        dialect = Dialect(delimiter, "" if delimiter == "\t" else '"')
        with suppress(csv.Error):
            widths = Counter(map(len, dialect.reader(lines, strict=False)))
            for width, alike in widths.most_common(1):
                if width > 1 and alike >= max(FEWEST_LINES, 0.9 * widths.total()):
                    return True
    return False
