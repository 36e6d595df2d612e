"""The normalize stage's work where each text has a target: read, split, and account for them."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nextword.corpus.cleaning import opening, text_hashes
from nextword.corpus.labelled import LabelledReader, rules_to_label_by
from nextword.corpus.labels import check_classes, count_values, labels_of, with_tidy_labels
from nextword.corpus.ledger import held_out, totals
from nextword.corpus.normalized import (
    ACCOUNT,
    SPLITS,
    Account,
    Example,
    targets_as_text,
    write_rules,
)
from nextword.corpus.pairs import TOO_LONG, has_no_capital, suited_rules
from nextword.corpus.reading import open_corpus
from nextword.corpus.split_names import given_splits
from nextword.corpus.splits import splits_at
from nextword.corpus.text.placeholders import hide_details
from nextword.project.errors import NextwordError, listing
from nextword.project.files import atomic
from nextword.project.params import NormalizeParams, Params

HELD_OUT_SHARE = 0.1  # more than for a language model, as a text is often a single target
HELD_OUT_PAIRS = 3000  # at most, as each takes a search to translate
RARE = 5  # texts, in the training split
EXAMPLES = 5
ROW_GROUP = 20_000

Splits = dict[str, pa.Table]


def prepare_labelled(path: Path, params: Params, folder: Path) -> str:
    """Write the three splits, and return an account of what was decided, dropped and kept."""
    in_pairs = params.task == "translate"
    rules = params.normalize if in_pairs else rules_to_label_by(params.normalize)
    wanted = "target" if in_pairs else "label"
    with atomic(folder) as scratch:
        scratch.mkdir()
        with open_corpus(path, params.corpus, scratch, params.task) as corpus:
            given, naming = given_splits(corpus.sources)
            reader = LabelledReader(params.task, corpus, rules, in_splits=len(given) > 1)
            tables, tidying = with_tidy_labels([reader.read(files) for files in given.values()])
        reader.tally["unlabelled"] += reader.tally["whole"] - sum(map(len, tables))
        splits = dict(zip(given, tables, strict=True))
        lines = [*corpus.decisions(), *naming, *tidying]
        if taken := [split for split in SPLITS if split not in given]:
            share = _share_of_pairs(len(splits["train"])) if in_pairs else HELD_OUT_SHARE
            splits |= _hold_out(splits["train"], taken, share, reader.tally)
            lines.append(
                held_out(share, taken, f"by a hash of each {'source' if in_pairs else 'text'}")
            )
        reasons = {"empty": "with no text", "unlabelled": f"with no {wanted}", "long": TOO_LONG}
        lines.append(totals(reader.tally, reasons, {each: len(splits[each]) for each in SPLITS}))
        if len(splits["train"]) and not in_pairs:
            check_classes(_labels(splits["train"]))
        if bare := [split for split in given if split != "train" and not len(splits[split])]:
            raise NextwordError(
                f"{listing(file.name for file in given[bare[0]])} has no text with a {wanted}: "
                "move it out, and that split is taken from the training texts"
            )
        if not all(map(len, splits.values())):
            raise NextwordError(
                f"{params.corpus.shown_path} has too few texts with a {wanted} to split: "
                f"{lines[-1]}. Each split needs one, which takes about 50 distinct texts"
            )
        if in_pairs:
            rules, choices = _settled(params, splits)
            lines += choices
        else:
            lines += _about_labels(splits)
        for split, table in splits.items():
            pq.write_table(table, scratch / f"{split}.parquet", ROW_GROUP, write_statistics=False)
        write_rules(scratch, rules)
        account = Account(lines=lines, examples=_examples(splits["train"], rules.placeholders))
        (scratch / ACCOUNT).write_bytes(account.model_dump_json(indent=2).encode())
    return "\n".join(lines)


def _settled(params: Params, splits: Splits) -> tuple[NormalizeParams, list[str]]:
    """A translator's rules, and a line for each choice. None changes a text that was read."""
    rules, lines = params.normalize, []
    if rules.tokenizer == "auto":
        rules = suited_rules(rules, splits["train"])
        lines.append(f"tokenizer: auto chose {rules.tokenizer} to {rules.of_target.tokenizer}")
    if not (rules.lowercase or params.starts_from) and all(map(has_no_capital, splits.values())):
        rules = rules.model_copy(update={"lowercase": True})
        lines.append("the corpus has no capital, so a model will lower what it is given")
    return rules, lines


def _share_of_pairs(pairs: int) -> float:
    """It halves as a corpus doubles, so a few more pairs seldom change the splits."""
    share = HELD_OUT_SHARE
    while share * pairs > HELD_OUT_PAIRS:
        share /= 2
    return share


def _hold_out(table: pa.Table, taken: list[str], share: float, tally: Counter[str]) -> Splits:
    """Copies of a text share a split, whatever their case or labels, and the file's order."""
    hashes = text_hashes(pc.utf8_lower(table["text"]).to_pylist())
    splits = splits_at(hashes / 2.0**64, taken, share)
    label = np.unique(text_hashes(targets_as_text(table)), return_inverse=True)[1]
    if "label" in table.column_names:  # a class that chance left out of training is put back
        untrained = ~np.isin(label, label[splits == "train"])
        splits[np.isin(hashes, hashes[untrained])] = "train"
    # Only one of each is held out, so that no text swamps the rest.
    _, firsts = np.unique(
        np.column_stack([hashes, label.astype(np.uint64)]), axis=0, return_index=True
    )
    repeats = (splits != "train") & ~np.isin(np.arange(len(table)), firsts)
    tally["repeated"] += int(repeats.sum())
    return {split: table.filter((splits == split) & ~repeats) for split in ("train", *taken)}


def _labels(table: pa.Table) -> Counter[str]:
    return count_values(labels_of(table))


def _about_labels(splits: Splits) -> Iterator[str]:
    counts = _labels(splits["train"])
    shares = (f"{name} {count / counts.total():.0%}" for name, count in counts.most_common())
    yield f"{len(counts):,} labels to learn: {listing(shares, 8)}"
    if rare := sorted(name for name, count in counts.items() if count < RARE):
        yield f"under {RARE} examples to learn from: {listing(rare, 8)}"
    for split in SPLITS[1:]:
        if new := {k: count for k, count in _labels(splits[split]).items() if k not in counts}:
            yield (
                f"no model can give {listing(new, 8)}, which training never has: "
                f"{sum(new.values()):,} {split} targets count as wrong"
            )
    if "label" in splits["train"].column_names:
        whole = pa.concat_tables(splits.values())
        labels = whole.group_by("text").aggregate([("label", "count_distinct")])
        if disputed := int((labels["label_count_distinct"].to_numpy() > 1).sum()):
            yield f"{disputed:,} texts have more than one label, and are kept under each"


def _examples(train: pa.Table, placeholders: bool) -> list[Example]:
    """The report may go to a server, so what the rules hide is hidden here too."""
    some = train.take(np.arange(0, len(train), ceil(len(train) / EXAMPLES)))
    texts = (opening(hide_details(t) if placeholders else t) for t in some["text"].to_pylist())
    return [
        Example(original=text, normalized=text, label=opening(target))
        for text, target in zip(texts, targets_as_text(some), strict=True)
    ]
