"""Which targets are read together. Every plan here has each target exactly once."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np

from nextword.corpus.text.passages import similar_lengths
from nextword.tokens.texts import Integers, Texts, Window

POOL_TEXTS = 50_000  # sorted at a time: enough to match lengths, few enough to need no memory


def shuffled_windows(
    texts: Texts, batch_tokens: int, seq_len: int, random: np.random.Generator
) -> Iterator[Window]:
    """One epoch, in windows of about `batch_tokens` targets and at most `seq_len` steps."""
    if texts.stream:
        yield from cut(lanes(texts, max(1, batch_tokens // seq_len)), seq_len)
        return
    order = np.arange(len(texts.bounds) - 1, dtype=texts.bounds.dtype)
    random.shuffle(order)
    for pool in np.array_split(order, ceil(len(order) / POOL_TEXTS)):
        groups = list(by_length(texts, pool, batch_tokens, seq_len))
        for index in random.permutation(len(groups)):
            yield from cut(groups[index], seq_len)


def exact_windows(texts: Texts, batch_tokens: int = 4096, seq_len: int = 8) -> Iterator[Window]:
    """Windows that give every target its whole context: a stream is read as one row."""
    if texts.stream:
        yield from cut(lanes(texts, 1), batch_tokens)
        return
    for group in by_length(texts, np.arange(len(texts.bounds) - 1), batch_tokens, seq_len):
        yield from _narrowing(group, batch_tokens, seq_len)


def sample_windows(texts: Texts, targets: int, batch_tokens: int, seq_len: int) -> Iterator[Window]:
    """About `targets` targets from all over the split, the same each time; all of a small one."""
    if texts.stream:
        groups = [lanes(texts, min(ceil(batch_tokens / seq_len), ceil(texts.size / 1000)))]
    else:
        chosen = np.arange(0, len(texts.bounds) - 1, ceil(texts.size / targets))
        groups = list(by_length(texts, chosen, batch_tokens, seq_len))
    for group in groups:
        most = ceil(targets / len(group.starts))
        yield from cut(Window(group.starts, np.minimum(group.lengths, most)), seq_len)


def lanes(texts: Texts, count: int) -> Window:
    """A stream as `count` rows of nearly equal length."""
    edges = np.linspace(0, texts.size, count + 1).astype(np.int64)
    return Window(edges[:-1], np.diff(edges))


def by_length(texts: Texts, chosen: Integers, batch_tokens: int, seq_len: int) -> Iterator[Window]:
    """Whole texts in groups of similar length, longest first, so that little is padding."""
    whole = texts.rows(chosen)
    starts, lengths = whole.starts, whole.lengths
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        rows = max(1, batch_tokens // _width(int(lengths[order[0]]), seq_len))
        group, order = order[:rows], order[rows:]
        yield Window(starts[group], lengths[group])


def cut(whole: Window, seq_len: int) -> Iterator[Window]:
    """Truncate backpropagation: the same rows, at most `seq_len` steps at a time."""
    longest = int(whole.lengths.max())
    width = _width(longest, seq_len)
    for offset in range(0, longest, width):
        lengths = np.clip(whole.lengths - offset, 0, width)
        yield Window(whole.starts + offset, lengths, fresh=offset == 0)


def rounded_up(sizes: Any) -> Any:
    """To one of four sizes in each doubling: oneDNN compiles and keeps code for every shape."""
    step = 2 ** np.maximum(0, np.log2(sizes).astype(int) - 2)
    return sizes + -sizes % step


def _narrowing(whole: Window, batch_tokens: int, seq_len: int) -> Iterator[Window]:
    """Rows, longest first, are dropped as they end, and those left take longer strides."""
    offset, spare = 0, (0, len(whole.starts) // 4)
    whole = Window(np.pad(whole.starts, spare), np.pad(whole.lengths, spare))  # with empty rows
    while going := int((whole.lengths > offset).sum()):
        rows = int(rounded_up(going))
        room = min(batch_tokens // rows, int(whole.lengths[going // 2]) - offset)
        steps = max(seq_len, 1 << max(0, room.bit_length() - 1))
        lengths = np.clip(whole.lengths[:rows] - offset, 0, steps)
        yield Window(whole.starts[:rows] + offset, lengths, fresh=offset == 0)
        offset += steps


def _width(length: int, seq_len: int) -> int:
    """Equal pieces, since a last piece of nothing but end tokens would make a lopsided step."""
    return ceil(length / ceil(length / seq_len))


def shuffled_groups(
    lengths: Integers,
    tokens: int,
    pool_steps: int,
    random: np.random.Generator,
    ties: Integers | None = None,
) -> Iterator[Integers]:
    """One epoch of whole examples, those of `pool_steps` steps sorted by length and `ties`."""
    pools = min(len(lengths), ceil(lengths.sum() / tokens / pool_steps))
    shuffled = np.array_split(random.permutation(len(lengths)), pools)
    if ties is not None:
        shuffled = [pool[np.argsort(ties[pool], kind="stable")] for pool in shuffled]
    steps = [pool[each] for pool in shuffled for each in similar_lengths(lengths[pool], tokens)]
    return (steps[number] for number in random.permutation(len(steps)))
