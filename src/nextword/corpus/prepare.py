"""The normalize stage's work: read, normalise and split a corpus, accounting for every record."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nextword.corpus.cleaning import Cleaned, batches, clean
from nextword.corpus.normalized import SPLITS, SplitWriter, read_split, write_rules
from nextword.corpus.readers import read_texts, readable_sources
from nextword.corpus.splits import given_splits, splits_at, text_hashes
from nextword.project.errors import NextwordError
from nextword.project.files import atomic
from nextword.project.parallel import map_in_processes
from nextword.project.params import CorpusParams, NormalizeParams

# Batches of texts, and the name of the split that each text goes to.
Assigned = Iterator[tuple[pa.StringArray, NDArray[np.str_]]]


def prepare_corpus(path: Path, corpus: CorpusParams, rules: NormalizeParams, folder: Path) -> str:
    """Write the three splits, and return an account of what was read, dropped and kept."""
    given = given_splits(readable_sources(path))
    to_fill = [split for split in SPLITS if split not in given]
    tally: Counter[str] = Counter()
    with atomic(folder) as scratch, ExitStack() as stack:
        scratch.mkdir()
        write_rules(scratch, rules)
        writers = {split: stack.enter_context(SplitWriter(scratch, split)) for split in SPLITS}
        for named, sources in given.items():
            as_given = named != "train" or not to_fill
            cut = not (as_given and rules.stream)
            records = (text for source in sources for text in read_texts(source, corpus))
            work = partial(clean, rules=rules, sentences=corpus.sentences, cut=cut)
            cleaned = _tallied(map_in_processes(work, batches(records)), rules, tally)
            if as_given:
                assigned: Assigned = ((b.texts, np.full(len(b.texts), named)) for b in cleaned)
            elif rules.stream:
                assigned = _in_blocks(cleaned, to_fill, scratch)
            else:
                assigned = _by_hash(cleaned, to_fill, tally)
            for texts, splits in assigned:
                for split, writer in writers.items():
                    writer.write(texts.filter(splits == split))
        stack.close()
        kept = {split: writer.count for split, writer in writers.items()}
        account = _account(tally, kept)
        if not all(kept.values()):
            raise NextwordError(
                f"{path} is too small to split: {account}. Each split needs a text, "
                "which takes about 100 distinct ones"
            )
        with_repeats = [split for split in SPLITS[1:] if rules.stream or split in given]
        return "\n".join([account, *_repetition_warnings(scratch, with_repeats)])


def _tallied(
    cleaned: Iterable[Cleaned], rules: NormalizeParams, tally: Counter[str]
) -> Iterator[Cleaned]:
    for batch in cleaned:
        tally.update(batch.tally)
        if rules.tokenizer != "characters" and tally["unspaced"] > 0.3 * tally["sampled"]:
            raise NextwordError(
                "the corpus is in a script without spaces between words, so nearly every word "
                "would be <unk>: set normalize.tokenizer to characters"
            )
        yield batch


def _by_hash(cleaned: Iterable[Cleaned], to_fill: list[str], tally: Counter[str]) -> Assigned:
    """Copies of a text share a split. Only one is held out, so that no passage swamps the rest."""
    seen: set[int] = set()
    for batch in cleaned:
        splits = splits_at(batch.hashes / 2.0**64, to_fill)
        held_out = np.flatnonzero(splits != "train")
        repeats = held_out[_repeats(batch.hashes[held_out], seen)]
        splits[repeats] = "none"
        tally["repeated"] += len(repeats)
        yield batch.texts, splits


def _in_blocks(cleaned: Iterable[Cleaned], to_fill: list[str], folder: Path) -> Assigned:
    """Keep a stream's order. Where its blocks end is known only after a first pass."""
    total = passed = 0
    with SplitWriter(folder, "whole") as whole:
        for batch in cleaned:
            whole.write(batch.texts)
            total += (_lengths(batch.texts) + 1).sum()
    for texts in read_split(folder, "whole"):
        sizes = _lengths(texts) + 1
        yield texts, splits_at((passed + sizes.cumsum() - sizes) / total, to_fill)
        passed += sizes.sum()
    (folder / "whole.parquet").unlink()


def _repeats(hashes: NDArray[np.uint64], seen: set[int]) -> NDArray[np.bool_]:
    """Which of these have been seen before. From now on, all have."""
    repeats = []
    for key in hashes.tolist():
        repeats.append(key in seen)
        seen.add(key)
    return np.array(repeats, bool)


def _lengths(texts: pa.StringArray) -> NDArray[np.int64]:
    return np.array(pc.utf8_length(texts), np.int64)


def _account(tally: Counter[str], kept: dict[str, int]) -> str:
    reasons = {
        "missing": "with no text",
        "empty": "empty after normalising",
        "repeated": "repeats of a held-out text",
    }
    dropped = [f"{tally[key]:,} {reason}" for key, reason in reasons.items() if tally[key]]
    cut = f", cut into {tally['parts']:,}" if tally["parts"] > tally["read"] else ""
    splits = ", ".join(f"{count:,} {split}" for split, count in kept.items())
    return (
        f"read {tally['read']:,} texts{cut}; dropped {', '.join(dropped) or 'none'}; "
        f"kept {sum(kept.values()):,} ({splits})"
    )


def _repetition_warnings(folder: Path, splits: list[str]) -> Iterator[str]:
    """A stream's or a given split's repeats cannot be dropped, but they can be pointed out."""
    for split in splits:
        seen: set[int] = set()
        total = repeated = 0
        for texts in read_split(folder, split):
            lengths = _lengths(texts)
            total += lengths.sum()
            repeated += lengths[_repeats(text_hashes(texts.to_pylist()), seen)].sum()
        if repeated > 0.2 * total:
            yield (
                f"warning: {repeated / total:.0%} of the {split} split repeats its own texts, "
                "so its perplexity mostly measures those"
            )
