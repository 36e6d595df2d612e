"""A corpus's files as one table of texts and their targets, with a count of what was left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import itemgetter
from os.path import commonpath
from pathlib import PurePath

import pyarrow as pa

from nextword.corpus.cleaning import batches
from nextword.corpus.labels import SCHEMAS, as_label, as_text
from nextword.corpus.pairs import LONGEST_SOURCE, LONGEST_TARGET, pair_of
from nextword.corpus.parallel_files import paired_lines
from nextword.corpus.readers.tagged import read_tokenized
from nextword.corpus.reading import Corpus
from nextword.corpus.sources import Source
from nextword.corpus.split_names import is_split_name
from nextword.corpus.text.rules import normalize
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams

USUAL_TARGETS = {
    "classify": ("label", "labels", "class", "target", "category"),
    "translate": ("target", "translation", "output", "tgt"),
}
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
        read = {"classify": self._classed, "tag": self._tagged, "translate": self._paired}
        rows = chain.from_iterable(map(read[self.task], sources))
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
        in_column = self.corpus.with_field(source, "target", USUAL_TARGETS[self.task], as_label)
        for text, label in in_column if by_column else self._by_folder(source):
            text = normalize(text or "", self.rules)
            if self._is_whole(text, label) and label:
                yield text, label

    def _paired(self, source: Source) -> Iterator[tuple[str, str]]:
        settings = self.corpus.settings
        if isinstance(settings.column, int) and isinstance(settings.target, int):
            settings = settings.model_copy(update={"header": False})  # or they would be named
        corpus = replace(self.corpus, settings=settings)
        rows = corpus.with_field(source, "target", USUAL_TARGETS[self.task], as_text)
        if partner := self.corpus.partners.get(source):
            rows = paired_lines(source, partner, settings.encoding)
        for row in rows:
            text, target = pair_of(*row, self.rules)
            if len(text) > LONGEST_SOURCE or len(target) > LONGEST_TARGET:
                self.tally.update(["read", "long"])
            elif self._is_whole(text.strip(), target.strip()):
                yield text, target

    def _is_whole(self, text: object, label: object) -> bool:
        self.tally.update(["read", "empty" if not text else "unlabelled" if not label else "whole"])
        return bool(text and label)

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
