"""Finding what is to be predicted among a row's other fields."""

from collections.abc import Collection
from typing import Any

from nextword.corpus.readers.columns import fold, matching
from nextword.corpus.sources import Source
from nextword.project.errors import NextwordError, listing


def choose_key(
    source: Source,
    setting: str,
    wanted: str | int | None,
    row: Any,
    candidates: Collection[str],
    usual: tuple[str, ...],
) -> str:
    """The field that a setting names; or else the only one that could be meant."""
    named = [name for name in candidates if fold(name) in usual]
    if wanted is not None:
        chosen = str(wanted)
    elif len(found := named or list(candidates)) == 1:
        chosen = found[0]
    else:
        there = listing(candidates or (row if isinstance(row, dict) else ()))
        name = f"corpus.{setting} ({setting.upper()}= for make)"
        raise NextwordError(f"set {name} to a column of {source.name}: {there}")
    source.decisions.append(f"{setting} {chosen!r:.60}")
    return chosen


def value_at(row: Any, path: str) -> Any:
    """By a field's name, in any case, or by a path such as `meta.label`."""
    if not isinstance(row, dict):
        return None
    if path in row:
        return row[path]
    if places := matching(names := list(row), path):
        return row[names[places[0]]]
    inner = (
        value_at(row[name], path[len(name) + 1 :]) for name in row if path.startswith(f"{name}.")
    )
    return next(inner, None)
