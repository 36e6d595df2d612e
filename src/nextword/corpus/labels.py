"""Labels are text, and people type one class in several ways."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nextword.corpus.sources import whole_characters
from nextword.corpus.text.spans import OUTSIDE, SPAN_TAG, as_bio, mark_spans
from nextword.project.errors import NextwordError, listing

MOST_CLASSES = 1000
FEWEST_ROWS = 10  # that can show that a column is no label
NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})(?:\.\d*)?(?:e[-+]\d\d?)?")
MISSING = {"", "nan", "null", "n/a", "#n/a", "<na>"}  # as tools write it; `none` may be a class
LIST = pa.list_(pa.string())
SCHEMAS = {
    "classify": pa.schema({"text": pa.string(), "label": pa.string()}),
    "tag": pa.schema({"text": pa.string(), "words": LIST, "tags": LIST}),
}


def as_label(value: Any, names: list[str] | None = None) -> str | None:
    """Labels are text. `names` are those of the numbers, if the file has them."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if names and isinstance(value, int):
        return names[value] if 0 <= value < len(names) else None  # -1 is no label
    text = " ".join(whole_characters(str(value)).split())
    return None if text.lower() in MISSING else text.lower() if isinstance(value, bool) else text


def class_of(label: str) -> int | str:
    """The same for `Spam` and `spam`, and for `1` and `1.0`; but `1.1` is not `1.10`, nor 01 1."""
    plain = unicodedata.normalize("NFKC", label).casefold()
    is_whole = NUMBER.fullmatch(plain) and int(Decimal(plain)) == Decimal(plain)
    return int(Decimal(plain)) if is_whole else plain


def one_name_each(counts: Counter[str], known: Iterable[str] = ()) -> dict[str, str]:
    """For each spelling, its class's name: the one that a model knows, or else the commonest."""
    names = {class_of(name): name for name in known}
    for label, _ in counts.most_common():
        key = class_of(label)
        names.setdefault(key, str(key) if isinstance(key, int) else label)
    return {label: names[class_of(label)] for label in counts}


def with_tidy_labels(
    tables: list[pa.Table], known: tuple[str, ...] = ()
) -> tuple[list[pa.Table], list[str]]:
    """One name for each class, and spans as BIO; and what to say of that."""
    if "tags" in tables[0].column_names:
        tags = {tag for t in tables for tag in pc.unique(pc.list_flatten(t["tags"])).to_pylist()}
        if not mark_spans(tags | set(known)):
            _check_no_stray_tag(tags | set(known))
            return tables, []
        bio = [pa.array(map(as_bio, table["tags"].to_pylist()), LIST) for table in tables]
        tables = [t.set_column(2, "tags", new) for t, new in zip(tables, bio, strict=True)]
        return tables, ["the tags mark spans, and are kept as BIO"]
    names = one_name_each(Counter(x for table in tables for x in table["label"].to_pylist()), known)
    labels = [pa.array(map(names.get, table["label"].to_pylist()), pa.string()) for table in tables]
    joined = [f"{label!r} as {name!r}" for label, name in names.items() if label != name]
    tables = [t.set_column(1, "label", new) for t, new in zip(tables, labels, strict=True)]
    return tables, [f"took {listing(joined, 5)}"] * bool(joined)


def _check_no_stray_tag(tags: set[str]) -> None:
    """One mistyped O must not turn spans into plain tags, and F1 into another figure."""
    stray = sorted(tag for tag in tags if tag != OUTSIDE and not SPAN_TAG.fullmatch(tag))
    if sum(tag[:2] in ("B-", "I-") for tag in tags) > len(stray):
        raise NextwordError(
            f"most tags mark spans, but not {listing(map(repr, stray), 5)}: change those to O, "
            "or to B- or I- and a kind"
        )


def check_classes(counts: Counter[str]) -> None:
    """Of the training split."""
    some = listing((name for name, _ in counts.most_common(5)), 5)
    if len(counts) < 2:
        raise NextwordError(f"every label to train on is {some}, so there is nothing to tell apart")
    alone = sum(count == 1 for count in counts.values())
    if counts.total() >= FEWEST_ROWS and alone > counts.total() / 2:
        raise NextwordError(
            f"corpus.target has a different value in nearly every row ({some}, …), so it is no "
            "class: name a column of labels, or group its values"
        )
    if len(counts) > MOST_CLASSES:
        raise NextwordError(
            f"corpus.target has {len(counts):,} labels, over the limit of {MOST_CLASSES:,}: "
            "name another column, or group its values"
        )
