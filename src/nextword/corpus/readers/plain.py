"""The reader of plain text: by lines, by paragraphs or whole."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from statistics import mean

from nextword.corpus.sources import MAX_RECORD, Source
from nextword.project.params import CorpusParams

BOOK_START = re.compile(r"(?i)\*{3} ?START OF TH\w+ PROJECT GUTENBERG|\*END\W+THE SMALL PRINT")
BOOK_END = re.compile(r"(?:^|\*{3} ?)END OF (?:THE |THIS )?PROJECT GUTENBERG", re.IGNORECASE)
SENTENCE_END = re.compile(r"[.!?…।؟]\W*$")
INNER_SENTENCE_END = re.compile(r"[.!?…।؟]\W* \w")
WRAP_WIDTHS = range(40, 140)
LONGEST_VERSE = 100  # characters, in nine lines of ten
LONGEST_STANZA = 50  # lines, on average


def read_plain(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    lines, head = source.lines(corpus.encoding), source.head(corpus.encoding)
    if BOOK_START.search("\n".join(head)):
        source.decisions.append("only what is between Project Gutenberg's markers")
        lines, head = _book(lines), list(_book(head))
    if corpus.unit == "auto" and not corpus.pattern:
        double = not any(a.strip() and b.strip() for a, b in pairwise(head))
        if double and _wrap_width(single := list(_single_spaced(head))):
            lines, head = _single_spaced(lines), single
        if width := _wrap_width(head):
            source.decisions.append("a text a paragraph, as its lines are wrapped")
            return map(
                " ".join, _groups(source, _parted(lines, head, width), lambda line: not line)
            )
    unit = "line" if corpus.unit == "auto" else corpus.unit
    if corpus.stanzas and corpus.unit == "auto" and not corpus.pattern and _has_stanzas(head):
        unit = "paragraph"
    verse = corpus.stanzas and unit != "line" and not _wrap_width(head)
    source.decisions.append(f"a text a {unit}" + ", with its line breaks" * verse)
    if unit == "line":
        return lines
    groups = _groups(source, lines, lambda line: unit == "paragraph" and not line)
    return map(("\n" if verse else " ").join, groups)


def read_page(source: Source, corpus: CorpusParams) -> Iterator[str | None]:
    """A web page is one text, since its tags and scripts run over its lines."""
    return read_plain(source, corpus.model_copy(update={"unit": "file", "stanzas": False}))


def blocks_of(source: Source, encoding: str) -> Iterator[list[str]]:
    """The runs of lines between empty ones."""
    return _groups(source, source.lines(encoding), lambda line: not line)


def _book(lines: Iterable[str]) -> Iterator[str]:
    inside = False
    for line in lines:
        inside = inside and not BOOK_END.search(line)
        if inside:
            yield line
        inside = inside or bool(BOOK_START.search(line))


def _single_spaced(lines: Iterable[str]) -> Iterator[str]:
    """Without the empty line after each line."""
    return (line for before, line in pairwise(chain([""], lines)) if line.strip() or not before)


def _parted(lines: Iterator[str], head: list[str], width: int) -> Iterator[str]:
    """With an empty line between paragraphs, where only an indent or a short line shows them."""
    if _has_gaps(head):
        return lines
    if 0.05 < mean(line[:1].isspace() for line in head) < 0.6:
        return (each for line in lines for each in ([""] * line[:1].isspace() + [line]))
    return (each for line in lines for each in ([line] + [""] * (len(line) < 0.75 * width)))


def _groups(
    source: Source, lines: Iterator[str], is_last: Callable[[str], bool]
) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line:
            group.append(line)
            size += len(line) + 1
            if size > MAX_RECORD:
                raise source.too_long(number)
        if group and is_last(line):
            yield group
            group, size = [], 0
    if group:
        yield group


def _wrap_width(head: list[str]) -> int | None:
    """The margin, if lines break where the next word would pass it, not where the sense does."""
    breaks = [(a.rstrip(), b.split()[0]) for a, b in pairwise(head) if a.strip() and b.strip()]
    if len(breaks) < 3:
        return None
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = [(line, word) for line, word in breaks if len(f"{line} {word}") > 0.92 * width]
    if width not in WRAP_WIDTHS or len(full) < 0.6 * len(breaks):
        return None
    # Verse and one sentence a line may be as even, but they break before a capital or at a stop.
    in_mid_sentence = mean(not (SENTENCE_END.search(a) or b[0].isupper()) for a, b in full)
    stops_inside = mean(bool(INNER_SENTENCE_END.search(line)) for line, _ in full)
    stops_at_ends = mean(bool(SENTENCE_END.search(line)) for line in head if line.strip())
    is_prose = stops_inside > 0.1 or (_has_gaps(head) and stops_at_ends > 0.1)
    return width if in_mid_sentence > 0.5 and is_prose else None


def _has_stanzas(head: list[str]) -> bool:
    """Short lines, in groups that empty lines part."""
    lengths = sorted(len(line.strip()) for line in head if line.strip())
    groups = sum(bool(b.strip()) and not a.strip() for a, b in pairwise(["", *head]))
    short = bool(lengths) and lengths[len(lengths) * 9 // 10] <= LONGEST_VERSE
    return short and groups > 1 and 1.5 * groups <= len(lengths) <= LONGEST_STANZA * groups


def _has_gaps(head: list[str]) -> bool:
    return sum(not line.strip() for line in head[:-1]) > len(head) / 100
