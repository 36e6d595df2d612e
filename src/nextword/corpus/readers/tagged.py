"""Texts that come as words, with a tag for each: CoNLL, or rows that hold two lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from nextword.corpus.labels import as_label
from nextword.corpus.readers.arrow_tables import arrow_rows, class_names
from nextword.corpus.readers.choice import READERS, Reader
from nextword.corpus.readers.conll import Sentence, sentences_of
from nextword.corpus.readers.json_records import as_numbers, json_rows
from nextword.corpus.readers.targets import choose_key, value_at
from nextword.corpus.sources import Source, naming_damage, whole_characters
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams

ARROW = READERS["parquet"], READERS["arrow"]
USUAL = {"column": ("tokens", "words"), "target": ("tags", "labels")}


@dataclass(frozen=True)
class Tokenized:
    words: list[str]
    tags: list[str] | None  # None if they were not asked for, or this text has none
    origin: Sentence | dict[str, Any]  # or a row's other fields


def read_tokenized(
    source: Source, reader: Reader, corpus: CorpusParams, tagged: bool = True
) -> Iterator[Tokenized]:
    with naming_damage(source.name):
        if reader is READERS["conll"]:
            yield from _of_conll(source, corpus, tagged)
        elif (rows := rows_of(source, reader, corpus)) is not None:
            yield from _of_rows(source, rows, corpus, names_of_labels(source, reader), tagged)
        else:
            raise NextwordError(
                f"{source.name} is {reader.title}, but tags come in CoNLL-U, in CoNLL columns, or "
                "in JSON Lines or Parquet with a list of tokens and a list of tags. If it is one "
                "of those, set corpus.format to conll or json"
            )


def rows_of(source: Source, reader: Reader, corpus: CorpusParams) -> Iterator[Any] | None:
    """For the formats in which a field can be a list."""
    if reader is READERS["json"]:
        return json_rows(source, corpus.encoding)
    return arrow_rows(source) if reader in ARROW else None


def has_word_lists(source: Source, reader: Reader, corpus: CorpusParams) -> bool:
    """Whether the text's field is a list of words."""
    with naming_damage(source.name):
        first = next(rows_of(source, reader, corpus) or iter(()), None)
    keys = USUAL["column"] if corpus.column is None else [str(corpus.column)]
    return any(isinstance(value_at(first, key), list) for key in keys)


def names_of_labels(source: Source, reader: Reader) -> dict[str, list[str]]:
    return class_names(source) if reader in ARROW else {}


def _of_conll(source: Source, corpus: CorpusParams, tagged: bool) -> Iterator[Tokenized]:
    source.decisions.append(
        f"tags in column {corpus.target}" if corpus.target else "its usual tags"
    )
    for sentence in sentences_of(source, corpus.encoding):
        words = sentence.column(source, "column", corpus.column)
        tags = sentence.column(source, "target", corpus.target) if tagged else []
        blank = sentence.numbered and set(tags) == {"_"} and corpus.target not in ("feats", 6)
        yield Tokenized(words, tags if tagged and not blank else None, sentence)


def _of_rows(
    source: Source,
    rows: Iterator[Any],
    corpus: CorpusParams,
    names: dict[str, list[str]],
    tagged: bool,
) -> Iterator[Tokenized]:
    if (first := next(rows, None)) is None:
        return
    lists = (
        {k: v for k, v in first.items() if isinstance(v, list)} if isinstance(first, dict) else {}
    )
    column = choose_key(source, "column", corpus.column, first, lists, USUAL["column"])
    lists.pop(column, None)
    target = (
        choose_key(source, "target", corpus.target, first, lists, USUAL["target"]) if tagged else ""
    )
    for number, row in enumerate(chain([first], rows), 1):
        place = f"{source.name}, row {number}"
        words = [as_text(word, place) for word in _items(value_at(row, column), place)]
        given = _items(value_at(row, target), place) if tagged else []
        tags = [as_label(tag, names.get(target)) for tag in given]
        if any(tags) and (count := len(list(filter(None, tags)))) != len(words):
            raise NextwordError(f"{place}: it has {len(words)} tokens, but {count} tags")
        others = {k: v for k, v in row.items() if k != column} if isinstance(row, dict) else {}
        yield Tokenized(words, list(filter(None, tags)) or None, as_numbers(others))


def _items(value: Any, place: str) -> list[Any]:
    if isinstance(value, list | None):
        return value or []
    if isinstance(value, str):
        return value.split()
    raise NextwordError(f"{place}: tokens and tags should be lists, not {value!r:.60}")


def as_text(word: Any, place: str) -> str:
    if isinstance(word, list | dict | None):
        raise NextwordError(f"{place}: a token should be text, not {word!r:.60}")
    return whole_characters(str(word))
