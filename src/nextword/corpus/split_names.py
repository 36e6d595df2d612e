"""Whether the names of a corpus's files and folders give its splits."""

import re
from collections import defaultdict
from dataclasses import dataclass
from os.path import commonpath
from pathlib import PurePath

from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError, listing

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z]|set\b|data\b)")  # newsTrain, testset
NUMBERING = re.compile(r"\d+-of-\d+(?:-[\da-f]+)?|\d+")


@dataclass(frozen=True)
class _Name:
    split: str
    rest: tuple[str, ...]  # its other words, before any dot
    plain: bool  # the split's word stands alone: `test`, `ptb.test.txt`, `test-01.csv`


def given_splits(sources: list[Source]) -> tuple[dict[str, list[Source]], list[str]]:
    """Files by their split, and what to say of it. With no such names, all are under `train`."""
    shared = len(PurePath(commonpath([source.inner.parent for source in sources])).parts)
    names = {source: _name_of(source.inner.parts[shared:]) for source in sources}
    named = [name for name in names.values() if name]
    splits = {name.split for name in named}
    if "train" not in splits or len(splits) == 1:
        return {"train": sources}, []
    # `news_train` and `news_test` are a pair, but `train_station` and `driving_test` are titles.
    paired = set.intersection(*({n.rest for n in named if n.split == each} for each in splits))
    if not paired and not any(name.plain for name in named):
        return {"train": sources}, ["the files' names are taken for titles, not splits"]
    by_split = defaultdict(list)
    for source, name in names.items():
        by_split[name.split if name and (paired or name.plain) else None].append(source)
    if None in by_split:
        others = listing((source.name for source in by_split[None]), 5)
        raise NextwordError(
            f"corpus.path has files named for their splits, but also {others}: name every file "
            "for its split, as train.txt or test/a.txt are, or move the others out"
        )
    given = {split: files for split, files in by_split.items() if split}
    shown = (f"{split}: {listing((f.name for f in files), 2)}" for split, files in given.items())
    return given, [f"names give the splits ({'; '.join(shown)})"]


def is_split_name(name: str) -> bool:
    return _parse(name) is not None


def _name_of(parts: tuple[str, ...]) -> _Name | None:
    """The outermost name counts, so that a folder beats the files in it."""
    names = list(filter(None, map(_parse, parts)))
    return next((name for name in names if name.plain), names[0] if names else None)


def _parse(name: str) -> _Name | None:
    for piece in NUMBERING.sub("-", WORD_BREAK.sub("-", name).lower()).split("."):
        words = re.findall(r"[^\W_]+", piece)
        splits = {SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS}
        if len(splits) == 1:
            rest = tuple(word for word in words if word not in SPLIT_WORDS)
            return _Name(splits.pop(), rest, plain=not rest)
    return None
