"""Labels are text, and people type one class in several ways."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from nextword.corpus.readers.columns import fold
from nextword.project.errors import NextwordError, listing

MOST_CLASSES = 1000
FEWEST_ROWS = 10  # that can show that a column is no label
NUMBER = re.compile(r"[-+]?(?:0|[1-9]\d{0,17})(?:\.\d*)?(?:e[-+]\d\d?)?")


def class_of(label: str) -> int | str:
    """The same for `Spam` and `spam`, and for `1` and `1.0`; but `1.1` is not `1.10`, nor 01 1."""
    plain = fold(unicodedata.normalize("NFKC", label))
    is_whole = NUMBER.fullmatch(plain) and int(Decimal(plain)) == Decimal(plain)
    return int(Decimal(plain)) if is_whole else plain


def one_name_each(counts: Counter[str], known: Iterable[str] = ()) -> dict[str, str]:
    """For each spelling, its class's name: the one that a model knows, or else the commonest."""
    names = {class_of(name): name for name in known}
    for label, _ in counts.most_common():
        key = class_of(label)
        names.setdefault(key, str(key) if isinstance(key, int) else label)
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
