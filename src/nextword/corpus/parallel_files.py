"""Two files whose lines are a text and its translation, such as train.de and train.en."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest

from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError, listing
from nextword.project.params import CorpusParams


def pair_files(found: list[Source], settings: CorpusParams) -> dict[Source, Source]:
    """Each source file's target file. None, if `column` and `target` are not two endings."""
    endings = [str(each).lstrip(".").lower() for each in (settings.column, settings.target) if each]
    if len(set(endings)) < 2:
        return {}
    # The last in the path, so that train.de-en.de, train.de.txt and de/train.txt all do.
    either = "|".join(map(re.escape, sorted(endings, key=len, reverse=True)))
    ending = re.compile(rf"(.*)(?<![^\W_])({either})(?![^\W_])(.*)")
    alike = defaultdict[tuple[str, str], dict[str, Source]](dict)
    for source in found:
        if named := ending.fullmatch(str(source.inner).lower()):
            alike[named[1], named[3]][named[2]] = source
    if not any(len(sides) == 2 for sides in alike.values()):
        return {}
    if lone := [file.name for sides in alike.values() if len(sides) < 2 for file in sides.values()]:
        raise NextwordError(
            f"{listing(lone, 3)} has no partner: a .{endings[0]} file needs a .{endings[1]} file "
            "of the same name. Add that, or move it out"
        )
    return {sides[endings[0]]: sides[endings[1]] for sides in alike.values()}


def paired_lines(source: Source, target: Source, encoding: str) -> Iterator[tuple[str, str]]:
    """Empty lines at the end of one file, as an editor may leave, count for nothing."""
    counts, has_leftovers = [0, 0], False
    for pair in zip_longest(source.lines(encoding), target.lines(encoding)):
        counts = [count + (line is not None) for count, line in zip(counts, pair, strict=True)]
        if None in pair:
            has_leftovers |= any(line and line.strip() for line in pair)
        else:
            yield pair
    if has_leftovers:
        raise NextwordError(
            f"{source.name} has {counts[0]:,} lines and {target.name} has {counts[1]:,}, so there "
            "is no telling which go together: give each text one line, in both"
        )
