"""The normalize stage's work: read, normalise and split a corpus."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from nextword.corpus.cleaning import batches, clean, clean_labelled
from nextword.corpus.conditions import about_conditions
from nextword.corpus.ledger import Ledger
from nextword.corpus.normalized import (
    ACCOUNT,
    SPLITS,
    Account,
    SplitWriter,
    read_conditions,
    write_rules,
)
from nextword.corpus.reading import Corpus, open_corpus
from nextword.corpus.sources import Source
from nextword.corpus.split_names import given_splits
from nextword.corpus.splits import Assigned, all_to, by_hash, in_blocks, repetition_warnings
from nextword.project.errors import NextwordError
from nextword.project.files import atomic
from nextword.project.parallel import map_in_processes
from nextword.project.params import CorpusParams, NormalizeParams


def prepare_corpus(path: Path, settings: CorpusParams, rules: NormalizeParams, folder: Path) -> str:
    """Write the three splits, and return an account of what was decided, dropped and kept."""
    with atomic(folder) as scratch:
        scratch.mkdir()
        ledger = Ledger(settings, rules)
        with open_corpus(path, settings, scratch) as corpus:
            given, naming = given_splits(corpus.sources)
            assigned = _assign(corpus, given, ledger, scratch)
            kept = _write_splits(assigned, scratch, settings.condition is not None)
        lines = [*corpus.decisions(), *naming, ledger.splitting(list(given)), ledger.totals(kept)]
        if settings.pattern and not any(kept.values()):
            raise NextwordError(
                f"corpus.pattern finds no text in {settings.shown_path}: {lines[0]}"
            )
        if not all(kept.values()):
            raise NextwordError(
                f"{settings.shown_path} is too small to split: {lines[0]}; {lines[-1]}. "
                "Each split needs a text, which takes about 100 distinct ones"
            )
        lines += about_conditions(read_conditions(scratch, "train"))
        with_repeats = [split for split in SPLITS[1:] if rules.stream or split in given]
        lines += repetition_warnings(scratch, with_repeats)
        write_rules(scratch, rules)
        account = Account(lines=lines, examples=ledger.examples)
        (scratch / ACCOUNT).write_bytes(account.model_dump_json(indent=2).encode())
    return "\n".join(lines)


def _assign(
    corpus: Corpus, given: dict[str, list[Source]], ledger: Ledger, scratch: Path
) -> Iterator[Assigned]:
    """A split that has no files of its own is taken from train."""
    rules, to_fill = ledger.rules, [split for split in SPLITS if split not in given]
    for split, sources in given.items():
        whole = split != "train" or not to_fill
        cut = not (whole and rules.stream)
        how: Any = {"rules": rules, "sentences": corpus.settings.sentences, "cut": cut}
        if conditioned := corpus.settings.condition is not None:
            rows = batches(corpus.with_conditions(sources), text_of=itemgetter(0))
            done = map_in_processes(partial(clean_labelled, **how), rows)
        else:
            done = map_in_processes(partial(clean, **how), batches(corpus.texts(sources)))
        cleaned = map(ledger.enter, done)
        if whole:
            yield from all_to(split, cleaned)
        elif rules.stream:
            yield from in_blocks(cleaned, to_fill, scratch, conditioned)
        else:
            yield from by_hash(cleaned, to_fill, ledger.tally)


def _write_splits(assigned: Iterator[Assigned], folder: Path, conditioned: bool) -> dict[str, int]:
    with ExitStack() as stack:
        writers = {
            split: stack.enter_context(SplitWriter(folder, split, conditioned)) for split in SPLITS
        }
        for texts, splits in assigned:
            for split, writer in writers.items():
                writer.write(texts.filter(splits == split))
    return {split: writer.count for split, writer in writers.items()}
