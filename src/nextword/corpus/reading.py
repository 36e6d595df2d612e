"""From corpus.path to texts: unpack the files, select some, and give each its reader."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from nextword.corpus.readers.choice import Reader, choose_readers, read_texts
from nextword.corpus.selection import select
from nextword.corpus.sources import Record, Source, naming_damage
from nextword.corpus.unpacking import find_sources
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams

MOST_DECISIONS = 10


@dataclass(frozen=True)
class Corpus:
    settings: CorpusParams
    readers: dict[Source, Reader]
    skipped: list[Source]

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
        sources, skipped = select(found, format_given=settings.format != "auto")
        yield Corpus(settings, choose_readers(sources, settings, task), skipped)
