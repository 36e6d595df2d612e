"""The FILE of `score` and `evaluate`, read by the pipeline's own readers."""

import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from nextword.commands.lines import arriving_lines
from nextword.corpus.cleaning import batches
from nextword.corpus.readers.recognition import ENDINGS, has_columns
from nextword.corpus.reading import Corpus, open_corpus, parallel_corpus
from nextword.corpus.sources import Record
from nextword.corpus.unpacking import PACKED, find_sources
from nextword.inference.scored import BATCH_CHARACTERS
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams
from nextword.tokens.vocabulary import LONGEST_READ_WHOLE

TABLES = ("table", "json", "parquet", "arrow", "xlsx")
# The readers name settings of params.yaml, which here are options.
AS_OPTIONS = {
    r"for parallel files, set .*? endings": "name the parallel file as --target",
    r"give a table, or parallel files": "give a table, or name the parallel file as --target",
    r" \((?:[A-Z]+=\w* )+for make\)": "",
    r"set corpus\.header to false": "add --no-header",
    r"set it to (?:null|true|utf-8|auto)\b": "leave it out",
    r"corpus\.path": "FILE",
    r"corpus\.format": "--read-as",
    r"corpus\.condition": "--condition-column",
    r"corpus\.(?=column|target|encoding|unit|pattern|header)": "--",
}


@contextmanager
def opened(file: str, settings: CorpusParams, task: str = "language") -> Iterator[Corpus]:
    """`-` is standard input, which is kept in a file first, as readers look at it twice."""
    _check_exists(file)
    try:
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "standard input") if file == "-" else Path(file)
            if file == "-" or path.is_fifo():
                path = Path(scratch, path.name)
                with open(0 if file == "-" else file, "rb") as pipe, path.open("wb") as copy:  # noqa: PTH123
                    shutil.copyfileobj(pipe, copy)
            with _corpus(path, settings, Path(scratch), task) as corpus:
                yield corpus
                print(*corpus.decisions(), sep="\n", file=sys.stderr)
    except NextwordError as error:
        message = str(error)
        if file == "-":
            message = message.replace(
                "it is packed, give it its ending", "it is no text, name a file"
            )
        for setting, option in AS_OPTIONS.items():
            message = re.sub(setting, option, message)
        raise NextwordError(message) from error


def _corpus(
    path: Path, settings: CorpusParams, scratch: Path, task: str
) -> AbstractContextManager[Corpus]:
    """A translator's `--target` may name the file that is parallel to this one."""
    if task != "translate" or not (partner := Path(str(settings.target))).is_file():
        return open_corpus(path, settings, scratch, task)
    sides = [find_sources(each, scratch / str(n)) for n, each in enumerate((path, partner))]
    if list(map(len, sides)) != [1, 1]:
        raise NextwordError("--target names a file, so FILE should be one file too")
    return nullcontext(parallel_corpus({sides[0][0]: sides[1][0]}, settings, []))


@contextmanager
def rows_to_score(
    file: str, settings: CorpusParams, longest: int = LONGEST_READ_WHOLE, whole_files: bool = False
) -> Iterator[Iterator[list[Record]]]:
    """In batches: a table's rows, or else the lines, as soon as they come."""
    _check_exists(file)
    ending = Path(file).suffix.lower()
    promised = ENDINGS.get(ending, "auto") if settings.format == "auto" else settings.format
    is_table = promised in TABLES or settings.column is not None or not settings.header
    by_lines = settings.format in ("auto", "text") and settings.unit == "line"
    if is_table or promised == "conll" or not by_lines or ending in PACKED or Path(file).is_dir():
        if is_table and settings.unit == "line":  # a list of words is still one text
            settings = settings.model_copy(update={"unit": "auto"})
        with opened(file, settings) as corpus:
            yield batches(corpus.records(whole_files), BATCH_CHARACTERS, itemgetter(0))
        return
    with arriving_lines(file, settings.encoding, longest=longest) as arriving:
        first = next(arriving)
        if settings.format == "auto" and has_columns(first):
            raise NextwordError(
                f"{'standard input' if file == '-' else file} looks like a table: name its text's "
                "--column, or add --read-as text to take its lines as they are, or json or conll"
            )
        yield ([(line, None) for line in lines] for lines in chain([first], arriving))


def _check_exists(file: str) -> None:
    if file != "-" and not Path(file).exists():
        raise NextwordError(f"there is no file {file}: name a file of texts, or pipe them in")
