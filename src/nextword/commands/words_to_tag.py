"""The FILE of `tag`. Words that come as words stay as they are; all else is read as by `score`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from nextword.commands.given_file import opened, rows_to_score
from nextword.corpus.cleaning import batches
from nextword.corpus.readers.choice import READERS
from nextword.corpus.readers.conll import Sentence
from nextword.corpus.readers.recognition import is_word_a_line, promised_format
from nextword.corpus.readers.tagged import has_word_lists, read_tokenized
from nextword.corpus.reading import Corpus
from nextword.corpus.sources import Source
from nextword.corpus.unpacking import PACKED
from nextword.inference.scored import BATCH_CHARACTERS
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams

PRINTED_LIST = re.compile(r"\[['\"].*['\"]\]", re.DOTALL)  # as pandas writes one to CSV

# A text, as it was written or as its words; and its table's other columns, or its CoNLL lines.
Given = tuple[str | list[str], Sentence | dict[str, Any] | None]


def texts_to_tag(file: str, settings: CorpusParams) -> Iterator[Sequence[Given]]:
    """In batches."""
    if _may_hold_words(Path(file), settings):
        with opened(file, settings, "tag") as corpus:
            yield from batches(_of_corpus(corpus), BATCH_CHARACTERS, lambda row: "".join(row[0]))
        return
    with rows_to_score(file, settings) as some:
        for number, batch in enumerate(some):
            texts = [(text or "", others) for text, others in batch]
            in_doubt = file == "-" and not number and settings.format == "auto"
            if in_doubt and is_word_a_line([text for text, _ in texts]):
                raise NextwordError("standard input looks like CoNLL: add --read-as conll, or text")
            if texts and all(PRINTED_LIST.fullmatch(text) for text, _ in texts[:3]):
                raise NextwordError(
                    "these texts are printed lists: save them as JSON Lines or Parquet"
                )
            yield texts


def _of_corpus(corpus: Corpus) -> Iterator[Given]:
    settings, readers = corpus.settings, corpus.readers.items()
    if all(r is READERS["conll"] or has_word_lists(s, r, settings) for s, r in readers):
        read = (each for s, r in readers for each in read_tokenized(s, r, settings, tagged=False))
        return ((each.words, each.origin) for each in read)
    return ((text or "", others) for text, others in corpus.records())


def _may_hold_words(path: Path, settings: CorpusParams) -> bool:
    """A packed file or a folder is judged once it is open."""
    source = Source(str(path), PurePosixPath(path.name), path)
    promised = promised_format(source, settings)
    if promised in ("conll", "json", "parquet", "arrow"):
        return True
    if settings.format != "auto" or promised not in ("auto", "table"):
        return False
    if path.is_dir() or path.suffix.lower() in PACKED:
        return True
    with suppress(NextwordError):  # it is said again, in the command's own terms
        return path.is_file() and is_word_a_line(source.head(settings.encoding))
    return False
