"""The reader of CoNLL-U and of CoNLL columns: sentences, with a word and its tags on each line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import mode

from nextword.corpus.sources import MAX_RECORD, Source
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

SENTENCE = "# text = "
UNIVERSAL = "id form lemma upos xpos feats head deprel deps misc".split()  # CoNLL-U's columns
NUMBER = re.compile(r"\d+(?:[-.]\d+)?")  # 1-2 spans two words, and 1.1 was left unsaid
SETTING = re.compile(r"#\s*[\w.:-]+(?: \w+)?\s*=")

Row = list[str]


@dataclass(frozen=True)
class Sentence:
    first_line: int
    lines: list[str]  # comments and all
    rows: dict[int, Row]  # the words' cells, by their places in `lines`
    numbered: bool

    def column(self, source: Source, key: str, wanted: str | int | None) -> list[str]:
        """The cells of `corpus.column`, by default the words, or of `corpus.target`."""
        if not self.rows:
            return []
        width = mode(map(len, self.rows.values()))
        is_universal = self.numbered and width == len(UNIVERSAL)
        if isinstance(wanted, str):
            if not is_universal or wanted.lower() not in UNIVERSAL:
                names = f"are {listing(UNIVERSAL)}" if is_universal else "have numbers, not names"
                raise NextwordError(f"corpus.{key}: the columns of {source.name} {names}")
            wanted = UNIVERSAL.index(wanted.lower()) + 1
        tags = UNIVERSAL.index("upos") if is_universal else max(1, width - 1)
        place = wanted - 1 if wanted else tags if key == "target" else int(self.numbered)
        for at, row in self.rows.items():
            if place >= len(row) or not row[place]:
                cause = f"corpus.{key} is column {place + 1}, but this row has none"
                raise source.broken(
                    self.first_line + at, cause if wanted else "this word has no tag"
                )
            if key == "target" and len(row) != width:
                cause = f"this row has {len(row)} columns, and the others have {width}"
                raise source.broken(self.first_line + at, cause)
        return [row[place] for row in self.rows.values()]


def read_conll(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    source.decisions.append("a text a sentence" + f", column {corpus.column}" * bool(corpus.column))
    for sentence in sentences_of(source, corpus.encoding):
        written = [line for line in sentence.lines if line.startswith(SENTENCE)]
        if written and not corpus.column:
            yield written[0].removeprefix(SENTENCE)
        elif sentence.rows:
            yield " ".join(sentence.column(source, "column", corpus.column))


def sentences_of(source: Source, encoding: str) -> Iterator[Sentence]:
    """Some have no words, but only comments, or the mark of a new document."""
    lines = enumerate((line.lstrip("\ufeff").strip(" \t") for line in source.lines(encoding)), 1)
    for filled, group in groupby(lines, lambda numbered: bool(numbered[1].strip())):
        block, size, first = [], 0, 0
        for number, line in group if filled else ():
            block.append(line)
            first, size = first or number, size + len(line)
            if size > MAX_RECORD:
                raise source.too_long(number)
        if block:
            yield _sentence(first, block)


def _sentence(first_line: int, lines: list[str]) -> Sentence:
    cells = [re.split(" *\t *" if "\t" in line else " +", line) for line in lines]
    widths = {len(row) for row in cells if not row[0].startswith("#")}
    rows: dict[int, Row] = {}
    for at, (line, row) in enumerate(zip(lines, cells, strict=True)):
        if row[0] != "-DOCSTART-" and (rows or not _is_comment(line, len(row) in widths)):
            rows[at] = row
    firsts = [row[0] for row in rows.values()]
    counted = [each for each in firsts if each.isdecimal()]
    numbered = max(widths, default=0) > 2 and all(map(NUMBER.fullmatch, firsts))
    # Three columns that are all numbers may as well be a sentence of them, such as `1 CD B-NP`.
    numbered &= counted[:1] == ["1"] and (max(widths, default=0) > 4 or counted[1:2] == ["2"])
    if numbered:
        rows = {at: row for at, row in rows.items() if row[0].isdecimal()}
    return Sentence(first_line, lines, rows, numbered)


def _is_comment(line: str, is_as_wide: bool) -> bool:
    """`# NN B-NP` is the word #, and `#tag O` is a word too."""
    if not line.startswith("#"):
        return False
    is_remark = line[1:2] in ("", " ") and "\t" not in line and not is_as_wide
    return bool(SETTING.match(line)) or (is_remark and (len(line) == 1 or not line.isupper()))
