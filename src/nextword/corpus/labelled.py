"""A corpus's files as one table of texts and their labels, with a count of what was left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from operator import itemgetter
from os.path import commonpath
from pathlib import PurePath

import pyarrow as pa

from nextword.corpus.cleaning import batches
from nextword.corpus.labels import SCHEMAS, as_label
from nextword.corpus.readers.columns import SAMPLE_ROWS
from nextword.corpus.readers.tagged import names_of_labels, read_tokenized
from nextword.corpus.readers.targets import choose_key, value_at
from nextword.corpus.reading import Corpus
from nextword.corpus.sources import Source, naming_damage
from nextword.corpus.split_names import is_split_name
from nextword.corpus.text.rules import normalize
from nextword.project.errors import NextwordError, listing
from nextword.project.params import NormalizeParams

USUAL_TARGETS = ("label", "labels", "class", "target", "category")
FILES_A_CLASS = 5  # with more, on average, each file is one text


def rules_to_label_by(rules: NormalizeParams) -> NormalizeParams:
    """Case and punctuation say much about a text, so they always stay."""
    kept = dict.fromkeys(("lowercase", "split_hyphens", "strip_punctuation"), False)
    return rules.model_copy(update=kept)


@dataclass
class LabelledReader:
    task: str
    corpus: Corpus
    rules: NormalizeParams
    in_splits: bool = False  # whether names of folders give the splits
    tally: Counter[str] = field(default_factory=Counter)

    def read(self, sources: list[Source]) -> pa.Table:
        rows = chain.from_iterable(
            map(self._tagged if self.task == "tag" else self._classed, sources)
        )
        schema = SCHEMAS[self.task]
        parts = (zip(*batch, strict=True) for batch in batches(rows, text_of=itemgetter(0)))
        return pa.Table.from_batches([pa.record_batch(list(p), schema) for p in parts], schema)

    def _tagged(self, source: Source) -> Iterator[tuple[str, list[str], list[str]]]:
        for each in read_tokenized(source, self.corpus.readers[source], self.corpus.settings):
            is_text = each.words or isinstance(each.origin, dict)  # not a mere comment
            if is_text and self._is_whole(each.words, each.tags) and each.tags:
                yield " ".join(each.words), each.words, each.tags

    def _classed(self, source: Source) -> Iterator[tuple[str, str]]:
        is_table = self.corpus.readers[source].records is not None
        by_column = self.corpus.settings.target is not None or (is_table and not self._folders)
        for text, label in self._by_column(source) if by_column else self._by_folder(source):
            text = normalize(text or "", self.rules)
            if self._is_whole(text, label) and label:
                yield text, label

    def _is_whole(self, text: object, label: object) -> bool:
        self.tally.update(["read", "empty" if not text else "unlabelled" if not label else "whole"])
        return bool(text and label)

    def _by_column(self, source: Source) -> Iterator[tuple[str | None, str | None]]:
        reader, settings = self.corpus.readers[source], self.corpus.settings
        if reader.records is None:
            raise NextwordError(
                f"corpus.target is {settings.target!r}, but {source.name} is {reader.title}, which "
                "has no columns: set it to null, or set corpus.format to what the file is"
            )
        with naming_damage(source.name):
            records = reader.records(source, settings, True)
            head = list(islice(records, SAMPLE_ROWS))
            fields = {name: None for _, others in head for name in others or ()}
            if not head:
                return
            key = choose_key(source, "target", settings.target, fields, fields, USUAL_TARGETS)
            names, has_any = names_of_labels(source, reader).get(key), False
            for number, (text, others) in enumerate(chain(head, records), 1):
                value = value_at(others, key)
                if isinstance(value, list) and len(value) < 2:
                    value = value[0] if value else None
                if isinstance(value, list | dict):
                    raise NextwordError(
                        f"{source.name}, row {number}: a text has one label, not {value!r:.60}"
                    )
                has_any |= value is not None
                yield text, as_label(value, names)
        if not has_any and key not in fields:
            raise NextwordError(
                f"corpus.target: {source.name} has no column {key!r}; beside its text it has: "
                f"{listing(fields)}"
            )

    def _by_folder(self, source: Source) -> Iterator[tuple[str | None, str | None]]:
        if not self._folders:
            raise NextwordError(
                f"{source.name} has no labels: give a table with a column of them, or a folder "
                "that has a folder of texts for each class"
            )
        is_one = self._has_a_text_a_file and not self.corpus.readers[source].records
        for text in self.corpus.whole_text(source) if is_one else self.corpus.texts([source]):
            yield text, self._folders[source]
        source.decisions.append("labelled by its folder")

    @cached_property
    def _has_a_text_a_file(self) -> bool:
        many = len(self._folders) > FILES_A_CLASS * len(set(self._folders.values()))
        return many and self.corpus.settings.unit == "auto"

    @cached_property
    def _folders(self) -> dict[Source, str | None]:
        """Each file's class, if the files lie in several folders."""
        parents = {source: source.inner.parent for source in self.corpus.sources}
        shared = len(PurePath(commonpath(list(parents.values()))).parts)
        inner = {
            source: [n for n in parent.parts[shared:] if not (self.in_splits and is_split_name(n))]
            for source, parent in parents.items()
        }
        found = {source: as_label(names[0]) if names else None for source, names in inner.items()}
        has_columns = all(reader.records for reader in self.corpus.readers.values())
        return found if len(set(found.values()) - {None}) > 1 and not has_columns else {}
