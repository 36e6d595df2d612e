"""Pointing params.yaml at a user's text or model, without showing git where they keep it."""

import os
import shutil
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nextword.project.files import atomic, digest
from nextword.project.git import keep_out_of_git
from nextword.project.layout import RAW, from_root

if TYPE_CHECKING:
    from nextword.tokens.parents import Parent


def adopt(corpus: Path) -> str:
    """The value for corpus.path. Text outside the project stays there, behind a link."""
    corpus = Path(os.path.normpath(corpus.absolute()))
    if corpus.is_relative_to(Path.cwd()):
        keep_out_of_git(corpus)
        return corpus.relative_to(Path.cwd()).as_posix()
    corpus = corpus.parent.resolve() / corpus.name
    if corpus.is_relative_to(Path.cwd()):  # by another road
        return adopt(corpus)
    places = (RAW / (str(number) if number > 1 else "") / corpus.name for number in count(1))
    link = next(p for p in places if not os.path.lexists(p) or p.resolve() == corpus.resolve())
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(corpus)
    return link.as_posix()


def corpus_settings(
    corpus: Path | None, column: str | None, target: str | None = None, condition: str | None = None
) -> dict[str, Any]:
    """What the options --corpus, --column, --target and --condition change under `corpus`."""
    settings: dict[str, Any] = {"path": adopt(corpus)} if corpus else {}
    for key, given in {"column": column, "target": target, "condition": condition}.items():
        if given:
            settings[key] = None if given == "null" else int(given) if given.isdecimal() else given
    return settings


def parent_named(given: str | None) -> Parent | None:
    if not given or given == "null":
        return None
    from nextword.tokens.parents import Parent

    return Parent.open(from_root(given))


def parent_settings(parent: Parent | None) -> dict[str, dict[str, Any]]:
    """What the option --start-from changes. A model that the pipeline would replace is copied."""
    if parent is None:
        return {}
    from nextword.tokens.parents import is_an_output

    folder, cell = parent.folder, parent.architecture["cell"]
    if is_an_output(folder):
        copy = RAW / "parents" / f"{folder.name}-{digest(folder)[:8]}"
        with atomic(copy) as scratch:
            shutil.copytree(folder, scratch)
        folder = copy
    return {"train": {"start_from": adopt(folder)}, "models": {cell: {"cell": cell}}}
