"""From corpus.path to texts: unpack the files, select some, and give each its reader."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nextword.corpus.labels import as_label
from nextword.corpus.parallel_files import pair_files
from nextword.corpus.readers.choice import READERS, Reader, choose_readers, matches, read_texts
from nextword.corpus.readers.columns import SAMPLE_ROWS
from nextword.corpus.readers.recognition import ENDINGS, ending_of
from nextword.corpus.readers.tagged import names_of_labels
from nextword.corpus.readers.targets import choose_key, value_at
from nextword.corpus.selection import select
from nextword.corpus.sources import Record, Source, naming_damage
from nextword.corpus.unpacking import find_sources
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

MOST_DECISIONS = 10
BY_FILE = "file"  # the condition for plain text, which has no columns


@dataclass(frozen=True)
class Corpus:
    settings: CorpusParams
    readers: dict[Source, Reader]
    skipped: list[Source]
    partners: dict[Source, Source] = field(default_factory=dict)  # of parallel files

    @property
    def sources(self) -> list[Source]:
        return list(self.readers)

    def texts(self, sources: list[Source]) -> Iterator[str | None]:
        """An item a record: its text, or None where it has none."""
        for source in sources:
            try:
                yield from read_texts(source, self.readers[source], self.settings)
            except NextwordError as error:
                if len(self.readers) == 1:
                    raise
                raise NextwordError(
                    f"{error}. If that file is no corpus text, move it out"
                ) from error

    def whole_text(self, source: Source) -> Iterator[str | None]:
        """All of a file, as its one record."""
        yield "\n".join(filter(None, self.texts([source])))
        source.decisions[1:] = ["a text a file"]

    def records(self, whole_files: bool = False) -> Iterator[Record]:
        """Every file's texts, with a table's other columns, or else which file it is of several."""
        for source, reader in self.readers.items():
            if reader.records is None:
                origin = {"file": source.name} if len(self.readers) > 1 else None
                texts = self.whole_text(source) if whole_files and origin else self.texts([source])
                yield from zip(texts, repeat(origin))
            else:
                with naming_damage(source.name):
                    yield from reader.records(source, self.settings, True)

    def with_field(
        self, source: Source, setting: str, usual: tuple[str, ...], convert: Callable[..., Any]
    ) -> Iterator[tuple[str | None, Any]]:
        """Each row's text, and the other field that a setting names."""
        reader, wanted = self.readers[source], getattr(self.settings, setting)
        if reader.records is None:
            need, cure = f"each text needs a {setting}", "give a table, or parallel files"
            if wanted is not None:
                need = f"corpus.{setting} needs a table"
                cure = f"set it to null ({setting.upper()}=null for make)"
            raise NextwordError(
                f"{need}, but {source.name} is {reader.title}, which has "
                f"no columns: {cure}, or set corpus.format to what the file is"
            )
        with naming_damage(source.name):
            records = reader.records(source, self.settings, True)
            head = list(islice(records, SAMPLE_ROWS))
            fields = {name: None for _, others in head for name in others or ()}
            if not head:
                return
            key = choose_key(source, setting, wanted, fields, fields, usual)
            names, has_any = names_of_labels(source, reader).get(key), False
            for number, (text, others) in enumerate(chain(head, records), 1):
                value = value_at(others, key)
                if isinstance(value, list) and len(value) < 2:
                    value = value[0] if value else None
                if isinstance(value, list | dict):
                    raise NextwordError(
                        f"{source.name}, row {number}: a text has one {setting}, not {value!r:.60}"
                    )
                has_any |= value is not None
                yield text, convert(value, names)
        if not has_any and key not in fields:
            raise NextwordError(
                f"corpus.{setting}: {source.name} has no column {key!r}; beside its text it has: "
                f"{listing(fields)}"
            )

    def with_conditions(self, sources: list[Source]) -> Iterator[tuple[str | None, str | None]]:
        """Like `texts`, each with the label that a language model is to be given."""
        for source in sources:
            if self.settings.condition == BY_FILE and self.readers[source].records is None:
                source.decisions.append("labelled by its name")
                yield from zip(self.texts([source]), repeat(source.inner.stem))
                continue
            for text, label in self.with_field(source, "condition", (), as_label):
                pattern = self.settings.pattern
                yield from zip(matches([text], pattern) if pattern else [text], repeat(label))

    def decisions(self) -> list[str]:
        """How the files were read, once they have been: a line for those read alike."""
        alike = defaultdict(list)
        for source in self.sources:
            alike[", ".join(dict.fromkeys(source.decisions))].append(source.name)
        lines = [f"{listing(names, 3)}: {how}" for how, names in alike.items()]
        if len(lines) > MOST_DECISIONS:
            lines[MOST_DECISIONS:] = [f"other files in {len(lines) - MOST_DECISIONS} more ways"]
        if self.skipped:
            lines.append(f"skipped as no corpus text: {listing((s.name for s in self.skipped), 5)}")
        return lines


@contextmanager
def open_corpus(
    path: Path, settings: CorpusParams, scratch: Path, task: str = "language"
) -> Iterator[Corpus]:
    """Packed files lie unpacked under `scratch` until the block ends."""
    with TemporaryDirectory(dir=scratch) as unpacked:
        found = find_sources(path, Path(unpacked))
        if task == "translate" and (parallel := _parallel_corpus(found, settings)):
            yield parallel
            return
        sources, skipped = select(found, format_given=settings.format != "auto")
        yield Corpus(settings, choose_readers(sources, settings, task), skipped)


def parallel_corpus(
    partners: dict[Source, Source], settings: CorpusParams, skipped: list[Source]
) -> Corpus:
    for source, target in partners.items():
        source.decisions.append(f"each line paired with that of {target.name}")
    return Corpus(settings, dict.fromkeys(partners, READERS["text"]), skipped, partners)


def _parallel_corpus(found: list[Source], settings: CorpusParams) -> Corpus | None:
    if partners := pair_files(found, settings):
        paired = {*partners, *partners.values()}
        return parallel_corpus(partners, settings, [each for each in found if each not in paired])
    unknown = [each.name for each in found if ending_of(each) not in ENDINGS]
    if settings.format == "auto" and 2 * len(unknown) > len(found):
        given = f", not {settings.column} and {settings.target}" * bool(settings.target)
        raise NextwordError(
            "for parallel files, set corpus.path to their folder, and corpus.column and "
            f"corpus.target to their two endings (COLUMN=de TARGET=en for make){given}; found: "
            f"{listing(unknown, 6)}"
        )
    return None
