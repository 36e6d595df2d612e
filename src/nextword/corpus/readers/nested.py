"""Following a path such as `messages.content` through objects and lists, to the texts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from nextword.corpus.readers.columns import SAMPLE_ROWS, Column, choose_column, fold, matching
from nextword.corpus.readers.plain import LONGEST_VERSE
from nextword.corpus.sources import Source, whole_characters
from nextword.project.params import CorpusParams

ANY_KEY = "*"
IDENTIFIER = re.compile(r"[\d\W]+|[\da-f-]{16,}")
MOST_FIELDS = 100  # an object with more keys, all of one kind, is a collection

Keys = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    keys: Keys
    joined: bool  # whether a list of strings is one text
    gap: str = " "  # between its items, if so

    def texts(self, record: Any) -> list[str | None]:
        """None stands for a record, or an item of a list, that has no text."""
        found = [text for value in _follow(record, self.keys) for text in self._of_value(value)]
        return found or [None]

    def records(self, value: Any, path: str = "") -> Iterator[tuple[str | None, dict[str, Any]]]:
        """Each text, with the fields beside it and beside each object that it is in."""
        key, rest = self.keys[0] if self.keys else "", replace(self, keys=self.keys[1:])
        if key and isinstance(value, list) and value and all(isinstance(v, dict) for v in value):
            for item in value:
                yield from self.records(item, path)
            return
        fields = value.items() if key not in ("", ANY_KEY) and isinstance(value, dict) else ()
        beside = {path + name: item for name, item in fields if name != key}
        inner = value.get(key) if fields else None
        if rest.keys[:1] not in ((), (ANY_KEY,)) and inner is not None:
            found = list(rest.records(inner, f"{path}{key}."))
        else:
            found = [(text, {}) for text in self.texts(value)]
        if len(found) == 1:
            yield found[0][0], beside | found[0][1]
            return
        # Other lists and collections are columns, as pandas writes, or else too much to repeat.
        labels = list(inner) if isinstance(inner, dict) and len(inner) == len(found) else []
        bulky = {name for name, item in beside.items() if _is_bulky(item)}
        columns = {name for name in bulky if len(beside[name]) == len(found)}
        kept = [name for name in beside if name in columns or name not in bulky]
        for place, (text, others) in enumerate(found):
            label = labels[place] if labels else None
            own = {n: _cell(beside[n], place, label) if n in columns else beside[n] for n in kept}
            yield text, own | others

    def _of_value(self, value: Any) -> list[str | None]:
        if isinstance(value, dict):
            return [_text(item) for item in value.values()] if _is_collection(value) else [None]
        if not isinstance(value, list):
            return [_text(value)]
        if self.keys and any(isinstance(item, dict) for item in value):
            # Rich text: plain strings, and objects for the parts that are links or in bold.
            parts = (item.get(self.keys[-1]) if isinstance(item, dict) else item for item in value)
            return ["".join(filter(None, map(_text, parts)))]
        if any(isinstance(item, list) for item in value):
            return [text for item in value for text in self._of_value(item)]
        texts = list(map(_text, value))
        return [self.gap.join(filter(None, texts))] if self.joined else texts


def choose_field(source: Source, sample: list[Any], corpus: CorpusParams) -> Field:
    keys = _choose_keys(source, sample, corpus)
    lists = [found for each in sample for found in _follow(each, keys) if isinstance(found, list)]
    items = [item for each in lists for item in each[:SAMPLE_ROWS] if isinstance(item, str)]
    are_words = len(lists) > 1 and sum(" " in item.strip() for item in items) < len(items) / 20
    verse = corpus.stanzas and len(lists) > 1 and not are_words
    verse = verse and sum(map(len, items)) <= LONGEST_VERSE / 2 * len(items)
    joined = are_words or verse if corpus.unit == "auto" else corpus.unit != "line"
    if items:
        source.decisions.append("a text a list" if joined else "a text for each item of a list")
    return Field(keys, joined, "\n" if verse else " ")


def _choose_keys(source: Source, sample: list[Any], corpus: CorpusParams) -> Keys:
    wanted, values = corpus.column, defaultdict(list)
    for keys, value in _leaves(sample, ()):
        values[keys].append(_text(value) or "")
    # Keys that differ only in case are one field, unless one of them is asked for.
    paths = list({fold(".".join(keys)): keys for keys in reversed(values)}.values())[::-1]
    paths += [keys for keys in values if ".".join(keys) == wanted and keys not in paths]
    if len(paths) > 1 and () in paths:
        paths.remove(())  # a null among the objects
    names = [".".join(keys) for keys in paths]
    if isinstance(wanted, str) and not matching(names, wanted):
        own = Field(tuple(wanted.split(".")), joined=False)  # with a * that was not foreseen
        if any(text for record in sample for text in own.texts(record)):
            source.decisions.append(f"column {wanted!r}")
            return own.keys
    if wanted is None and paths in ([], [()]):
        return ()
    columns = [Column(name, values[keys]) for name, keys in zip(names, paths, strict=True)]
    return paths[choose_column(source, columns, corpus)]


def _leaves(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if _is_rows(value):
        for row in value[:SAMPLE_ROWS]:
            yield from (((*keys, str(number)), cell) for number, cell in enumerate(row, 1))
    elif isinstance(value, list):
        for item in value[:SAMPLE_ROWS]:
            yield from _leaves(item, keys)
    elif isinstance(value, dict):
        collection = _is_collection(value)
        for key, item in islice(value.items(), SAMPLE_ROWS):
            yield from _leaves(item, (*keys, ANY_KEY if collection else key))
    else:
        yield keys, value


def _follow(value: Any, keys: Keys) -> list[Any]:
    if not keys:
        return [value]
    if isinstance(value, list):
        if keys[0].isdecimal() and not any(isinstance(item, list | dict) for item in value):
            return value[int(keys[0]) - 1 :][:1]
        return [found for item in value for found in _follow(item, keys)]
    if not isinstance(value, dict):
        return [None]
    if keys[0] in value:
        return _follow(value[keys[0]], keys[1:])
    if keys[0] == ANY_KEY:
        return _follow(list(value.values()), keys[1:]) if keys[1:] else list(value.values())
    alike = (item for key, item in value.items() if fold(key) == fold(keys[0]))
    return _follow(next(alike, None), keys[1:])


def _is_rows(value: Any) -> bool:
    """Whether it is a table written as lists of one length, whose columns then go by number."""
    rows = value[:SAMPLE_ROWS] if isinstance(value, list) else []
    flat = all(isinstance(row, list) and not {list, dict} & set(map(type, row)) for row in rows)
    return flat and len(rows) > 1 and len(set(map(len, rows))) == 1


def _is_collection(value: dict[str, Any]) -> bool:
    """Whether an object's keys are the ids of its items, not the names of its fields."""
    keys = list(islice(value, 2 * MOST_FIELDS))
    uniform = len(keys) > MOST_FIELDS and len({type(value[key]) for key in keys}) == 1
    return uniform or sum(bool(IDENTIFIER.fullmatch(key)) for key in keys) > len(keys) / 2


def _is_bulky(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and _is_collection(value))


def _cell(column: Any, place: int, label: str | None) -> Any:
    return column[place] if isinstance(column, list) else column.get(label)


def _text(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return whole_characters(str(value)) if isinstance(value, str) else None
