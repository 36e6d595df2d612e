"""The normalize stage's work: read, normalise and split a corpus, accounting for every record."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from nextword.corpus.normalized import SPLITS, SplitWriter, read_split, write_rules
from nextword.corpus.readers import read_texts, readable_sources
from nextword.corpus.rules import normalize, sentence_splitter, strip_html
from nextword.corpus.sources import Source
from nextword.corpus.splits import given_splits, pieces, split_at, text_hash
from nextword.project.errors import NextwordError
from nextword.project.files import atomic
from nextword.project.params import CorpusParams, NormalizeParams

# Runs too long to be one word: Chinese and Japanese; Thai, Lao, Tibetan, Burmese and Khmer.
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]{5,}|[\u0e00-\u109f\u1780-\u17ff]{12,}")
SCRIPT_SAMPLE = 200_000  # characters
EASTERN_FULL_STOP = re.compile("(?<=[\u3002\uff01\uff1f\u0964\u061f])(?![\u300d\u201d])")


def prepare_corpus(path: Path, corpus: CorpusParams, rules: NormalizeParams, folder: Path) -> str:
    """Write the three splits, and return an account of what was read, dropped and kept."""
    given = given_splits(readable_sources(path))
    tally: Counter[str] = Counter()
    with atomic(folder) as scratch, ExitStack() as stack:
        scratch.mkdir()
        write_rules(scratch, rules)
        writers = {split: stack.enter_context(SplitWriter(scratch, split)) for split in SPLITS}
        for named, sources in given.items():
            texts = _normalized(sources, corpus, rules, tally)
            as_given = named != "train" or len(given) == len(SPLITS)
            if not (as_given and rules.stream):
                texts = _cut(texts, tally)
            if as_given:
                assigned: Iterable[tuple[str, str]] = ((named, text) for text in texts)
            elif rules.stream:
                assigned = _in_blocks(texts, scratch)
            else:
                assigned = _by_hash(texts, tally, taken=set(given))
            for split, text in assigned:
                # A held-out split that came with the corpus takes nothing from `train`.
                writers[named if split in given else split].add(text)
        stack.close()
        _check_spaced(tally)
        kept = {split: writer.count for split, writer in writers.items()}
        account = _account(tally, kept)
        if not all(kept.values()):
            raise NextwordError(
                f"{path} is too small to split: {account}. Each split needs a text, "
                "which takes about 100 distinct ones"
            )
        return "\n".join([account, *_repetition_warnings(scratch)])


def _normalized(
    sources: list[Source], corpus: CorpusParams, rules: NormalizeParams, tally: Counter[str]
) -> Iterator[str]:
    for source in sources:
        texts = _cleaned(read_texts(source, corpus), corpus, rules, tally)
        yield from texts if rules.tokenizer == "characters" else _sampling_script(texts, tally)


def _cleaned(
    records: Iterable[str | None], corpus: CorpusParams, rules: NormalizeParams, tally: Counter[str]
) -> Iterator[str]:
    for record in records:
        tally["read"] += 1
        if record is None:
            tally["missing"] += 1
            continue
        for part in _sentences(record, rules, tally) if corpus.sentences else (record,):
            text = normalize(part, rules)
            if rules.drop_empty and (not text or text.isspace()):
                tally["empty"] += 1
            else:
                yield text


def _sentences(text: str, rules: NormalizeParams, tally: Counter[str]) -> list[str]:
    parts = EASTERN_FULL_STOP.split(strip_html(text) if rules.strip_html else text)
    sentences = [sentence for part in parts for sentence in sentence_splitter()(part)] or [""]
    tally["cut"] += len(sentences) - 1
    return sentences


def _sampling_script(texts: Iterator[str], tally: Counter[str]) -> Iterator[str]:
    """Pass a file's texts on, counting how much of its opening has no spaces between words."""
    enough = tally["sampled"] + SCRIPT_SAMPLE
    for text in texts:
        yield text
        tally["sampled"] += len(text[:SCRIPT_SAMPLE])
        if not text.isascii():
            tally["unspaced"] += sum(map(len, UNSPACED.findall(text[:SCRIPT_SAMPLE])))
        if tally["sampled"] >= enough:
            _check_spaced(tally)  # early, for a large corpus
            break
    yield from texts


def _check_spaced(tally: Counter[str]) -> None:
    if tally["unspaced"] > 0.3 * tally["sampled"]:
        raise NextwordError(
            "the corpus is in a script without spaces between words, so nearly every word "
            "would be <unk>: set normalize.tokenizer to characters"
        )


def _cut(texts: Iterable[str], tally: Counter[str]) -> Iterator[str]:
    for text in texts:
        for number, piece in enumerate(pieces(text)):
            if number:
                tally["cut"] += 1
            yield piece


def _by_hash(
    texts: Iterable[str], tally: Counter[str], taken: set[str]
) -> Iterator[tuple[str, str]]:
    """Copies of a text share a split. Only one is held out, so that no passage swamps the rest."""
    held_out: set[int] = set()
    for text in texts:
        key = text_hash(text)
        split = split_at(key / 2**64)
        if split not in taken:
            if key in held_out:
                tally["repeated"] += 1
                continue
            held_out.add(key)
        yield split, text


def _in_blocks(texts: Iterable[str], folder: Path) -> Iterator[tuple[str, str]]:
    """Keep a stream's order. Where its blocks end is known only after a first pass."""
    total = passed = 0
    with SplitWriter(folder, "whole") as whole:
        for text in texts:
            whole.add(text)
            total += len(text) + 1
    for batch in read_split(folder, "whole"):
        for text in batch.to_pylist():
            yield split_at(passed / total), text
            passed += len(text) + 1
    (folder / "whole.parquet").unlink()


def _account(tally: Counter[str], kept: dict[str, int]) -> str:
    reasons = {
        "missing": "with no text",
        "empty": "empty after normalising",
        "repeated": "repeats of a held-out text",
    }
    dropped = [f"{tally[key]:,} {reason}" for key, reason in reasons.items() if tally[key]]
    cut = f", cut into {tally['read'] + tally['cut']:,}" if tally["cut"] else ""
    splits = ", ".join(f"{count:,} {split}" for split, count in kept.items())
    return (
        f"read {tally['read']:,} texts{cut}; dropped {', '.join(dropped) or 'none'}; "
        f"kept {sum(kept.values()):,} ({splits})"
    )


def _repetition_warnings(folder: Path) -> Iterator[str]:
    """A stream's or a given split's repeats cannot be dropped, but they can be pointed out."""
    for split in ("valid", "test"):
        seen: set[int] = set()
        total = repeated = 0
        for batch in read_split(folder, split):
            for text in batch.to_pylist():
                total += len(text)
                repeated += len(text) * (hash(text) in seen)
                seen.add(hash(text))
        if repeated > 0.2 * total:
            yield (
                f"warning: {repeated / total:.0%} of the {split} split repeats its own texts, "
                "so its perplexity mostly measures those"
            )
