"""The labels that a language model is given: counting them, and finding the one that is meant."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa

from nextword.corpus.labels import as_label, check_classes, class_of, count_values, one_name_each
from nextword.corpus.normalized import CONDITION
from nextword.corpus.text.placeholders import hide_details
from nextword.project.errors import NextwordError, listing


def without_details(label: str | None) -> str | None:
    """An address or a long number is hidden as in a text, and a short hash keeps it distinct."""
    if label is None or (hidden := hide_details(label)) == label:
        return label
    return f"{hidden} {hashlib.sha256(label.casefold().encode()).hexdigest()[:6]}"


def count_conditions(labels: pa.DictionaryArray) -> Counter[str]:
    """Of texts, with one name for all the ways in which a label is typed."""
    spelled = count_values(labels.drop_null())
    counts = Counter[str]()
    for label, name in one_name_each(spelled).items():
        counts[name] += spelled[label]
    return counts


def about_conditions(labels: pa.DictionaryArray | None) -> Iterator[str]:
    if labels is None:
        return
    counts = count_conditions(labels)
    check_classes(counts, "condition")
    shares = (f"{name} {count / len(labels):.0%}" for name, count in counts.most_common())
    none = f"; {labels.null_count:,} training texts have none" * bool(labels.null_count)
    yield f"{len(counts):,} labels to be given: {listing(shares, 8)}{none}"


def find_condition(wanted: object, known: Sequence[str], by_word: bool = True) -> str:
    """In any case and, where a person types it, by a word that only one has: `lincoln`."""
    if not known:
        raise NextwordError("this model takes no condition: train one with corpus.condition set")
    label = as_label(wanted) or ""
    ways = class_of(label), class_of(without_details(label) or "")
    fitting = [name for name in known if class_of(name) in ways]
    if by_word and label and not fitting and not re.search(r"\d", label):  # 4 is no word of 4.5
        word = re.compile(rf"(?<![^\W_]){re.escape(label)}(?![^\W_])", re.IGNORECASE)
        fitting = list(filter(word.search, known))
    if len(fitting) != 1:
        shown = listing(fitting or known, 100)
        raise NextwordError(f"the condition {wanted!r:.60} should be one of: {shown}")
    return fitting[0]


def with_known_conditions(table: pa.Table, known: Sequence[str]) -> pa.Table:
    """Texts whose labels a user gave. A model that takes none has no use for them."""
    given = table[CONDITION].dictionary_encode().combine_chunks()
    labels = given.dictionary.to_pylist()
    names = [find_condition(each, known, by_word=False) if known else None for each in labels]
    return table.set_column(1, CONDITION, pa.array(names, pa.string()).take(given.indices))
