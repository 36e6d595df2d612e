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
# What tools write for no label.
MISSING = {"", *"nan null n/a <na> #n/a #ref! #value! #name? #div/0! #num! #null!".split()}
# So are these, but each may be a class too, such as North America. A rare one is taken for none.
DOUBTFUL, RARELY = {"na", "none", "-", "--", "?", "."}, 0.02
LIST = pa.list_(pa.string())
SCHEMAS = {
    "classify": pa.schema({"text": pa.string(), "label": pa.string()}),
    "tag": pa.schema({"text": pa.string(), "words": LIST, "tags": LIST}),
    "translate": pa.schema({"text": pa.string(), "target": pa.string()}),
}


def labels_of(table: pa.Table) -> pa.ChunkedArray:
    """Each text's class or, end to end, each word's tag."""
    return table["label"] if "label" in table.column_names else pc.list_flatten(table["tags"])


def count_values(values: pa.Array | pa.ChunkedArray) -> Counter[str]:
    return Counter({each["values"]: each["counts"] for each in pc.value_counts(values).to_pylist()})


def as_label(value: Any, names: list[str] | None = None) -> str | None:
    """Labels are text. `names` are those of the numbers, if the file has them."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if names and isinstance(value, int):
        return names[value] if 0 <= value < len(names) else None  # -1 is no label
    text = " ".join(whole_characters(str(value)).split())
    return None if text.lower() in MISSING else text.lower() if isinstance(value, bool) else text


def as_text(value: Any, names: object = None) -> str | None:
    """A text to be written. `None` and `null` are words too, so only an empty cell is missing."""
    is_missing = value is None or (isinstance(value, float) and math.isnan(value))
    return None if is_missing else whole_characters(str(value))


def class_of(label: str) -> int | str:
    """The same for `Spam` and `spam`, and for `1` and `1.0`; but `1.1` is not `1.10`, nor 01 1."""
    plain = unicodedata.normalize("NFKC", label).casefold().replace("’", "'")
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
    if "target" in tables[0].column_names:  # a text, which is as the rules left it
        return tables, []
    return (_tidy_tags if "tags" in tables[0].column_names else _tidy_classes)(tables, known)


def _tidy_classes(
    tables: list[pa.Table], known: tuple[str, ...]
) -> tuple[list[pa.Table], list[str]]:
    counts = Counter(label for table in tables for label in table["label"].to_pylist())
    names = one_name_each(counts, known)
    doubtful = {label for label in counts if class_of(label) in DOUBTFUL}
    sizes = Counter(names[label] for label in counts.elements() if label in doubtful)
    none = [n for n in sizes if n not in known and (known or sizes[n] < RARELY * counts.total())]
    names = {label: name for label, name in names.items() if name not in none}
    lines = _taken_as(names) + [f"took {listing(map(repr, none))} for no label"] * bool(none)
    if kept := [repr(name) for name in sizes if name not in none]:
        lines.append(f"took {listing(kept)} for a class; if it means no label, empty those cells")
    labels = [pa.array(map(names.get, table["label"].to_pylist()), pa.string()) for table in tables]
    pairs = zip(tables, labels, strict=True)
    return [table.set_column(1, "label", new).drop_null() for table, new in pairs], lines


def _tidy_tags(tables: list[pa.Table], known: tuple[str, ...]) -> tuple[list[pa.Table], list[str]]:
    counts = Counter(tag for table in tables for tag in pc.list_flatten(table["tags"]).to_pylist())
    if not mark_spans([*counts, *known]):
        _check_no_stray_tag({*counts, *known})
        numbers = "the tags are numbers, so they mark no spans; for span F1, use B-, I- and O"
        return tables, [numbers] * all(map(str.isdecimal, counts))
    kinds = one_name_each(Counter(tag[2:] for tag in counts.elements()), (tag[2:] for tag in known))
    tidy = {tag: tag[:2] + kinds[tag[2:]] for tag in counts}
    bio = [
        pa.array((as_bio([tidy[tag] for tag in tags]) for tags in table["tags"].to_pylist()), LIST)
        for table in tables
    ]
    tables = [table.set_column(2, "tags", new) for table, new in zip(tables, bio, strict=True)]
    return tables, [*_taken_as(kinds), "the tags mark spans, and are kept as BIO"]


def _taken_as(names: dict[str, str]) -> list[str]:
    joined = [f"{label!r} as {name!r}" for label, name in names.items() if label != name]
    return [f"took {listing(joined, 5)}"] * bool(joined)


def _check_no_stray_tag(tags: set[str]) -> None:
    """One mistyped O must not turn spans into plain tags, and F1 into another figure."""
    stray = sorted(tag for tag in tags if tag != OUTSIDE and not SPAN_TAG.fullmatch(tag))
    if sum(tag[:2] in ("B-", "I-") for tag in tags) > len(stray):
        raise NextwordError(
            f"most tags mark spans, but not {listing(map(repr, stray), 5)}: change those to O, "
            "or to B- or I- and a kind"
        )


def check_classes(counts: Counter[str], setting: str = "target") -> None:
    """Of the training split."""
    some = listing((name for name, _ in counts.most_common(5)), 5)
    if len(counts) < 2:
        raise NextwordError(f"every label to train on is {some}, so there is nothing to tell apart")
    alone = sum(count == 1 for count in counts.values())
    if counts.total() >= FEWEST_ROWS and alone > counts.total() / 2:
        raise NextwordError(
            f"corpus.{setting} has a different value in nearly every row ({some}, …), so it is "
            "no class: name a column of labels, or group its values"
        )
    if len(counts) > MOST_CLASSES:
        raise NextwordError(
            f"corpus.{setting} has {len(counts):,} labels, over the limit of {MOST_CLASSES:,}: "
            "name another column, or group its values"
        )
