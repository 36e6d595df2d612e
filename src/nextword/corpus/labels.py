"""Labels are text, and people type one class in several ways."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from nextword.corpus.readers.columns import fold
from nextword.project.errors import NextwordError, listing

MOST_CLASSES = 1000
FEWEST_ROWS = 10  # that can show that a column is no label
WHOLE_NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})(?:\.0*)?")


def class_of(label: str) -> str:
    """The same for `Spam` and `spam`, and for `1` and `1.0`; but `1.1` is not `1.10`, nor 01 1."""
    return str(int(Decimal(label))) if WHOLE_NUMBER.fullmatch(label) else fold(label)


def one_name_each(counts: Counter[str], known: Iterable[str] = ()) -> dict[str, str]:
    """For each spelling, its class's name: the one that a model knows, or else the commonest."""
    names = {class_of(name): name for name in known}
    for label, _ in counts.most_common():
        key = class_of(label)
        names.setdefault(key, key if WHOLE_NUMBER.fullmatch(label) else label)
    return {label: names[class_of(label)] for label in counts}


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
