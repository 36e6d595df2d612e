"""A new project, made from the very files that the repository runs."""

import os
from contextlib import chdir
from pathlib import Path
from typing import Any

from nextword.commands.own_corpus import corpus_settings, parent_named, parent_settings
from nextword.commands.presets import preset_params, render
from nextword.commands.starter import add_starter_files
from nextword.commands.template import template_files
from nextword.corpus.identity import locate
from nextword.project.errors import NextwordError, listing
from nextword.project.files import write_text
from nextword.project.git import git, git_answer
from nextword.project.layout import CORPUS_DIGEST, LOCK, PARAMS, PRESETS, WRITTEN


def create_project(
    folder: Path,
    corpus: str | None,
    columns: dict[str, Any] | None = None,
    preset: str | None = None,
    start_from: str | None = None,
) -> None:
    files = template_files()
    presets = {name.stem: text for name, text in files.items() if name.parent == PRESETS}
    # A mistake is met before any file is made.
    task = preset_params(preset or "default", presets, {"corpus": columns or {}}).task
    if parent := parent_named(start_from):
        parent.check_task(task)
    ours = (PARAMS, *files, LOCK, CORPUS_DIGEST, *WRITTEN)
    if taken := [name for name in ours if _holds_something(folder / name)]:
        raise NextwordError(
            f"{folder} already has {listing(taken, 3)}, which the project would overwrite: "
            "move that, or choose another folder"
        )
    text = locate(corpus, folder) if corpus else None
    for name, content in files.items():
        write_text(folder / name, content)
    with chdir(folder):
        is_new = not git_answer("rev-parse", "--git-dir")
        if is_new:
            git("init", "--quiet")
        settings = {"corpus": corpus_settings(text, None) | (columns or {})}
        settings |= parent_settings(parent)
        write_text(PARAMS, render(preset_params(preset or "default", presets, settings)))
        added = add_starter_files()
        if is_new:  # DVC's experiments need a commit. A user's own repository is theirs.
            _commit([PARAMS, *files, *added])


def _holds_something(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else os.path.lexists(path)


def _commit(files: list[Path]) -> None:
    git("add", "--force", "--", *map(str, files))
    known = git_answer("config", "user.email") and git_answer("config", "user.name")
    identity = [] if known else ["-c", "user.name=nextword", "-c", "user.email="]
    git(*identity, "commit", "--quiet", "--message", "Start a nextword project")
