"""Outputs that appear whole or not at all, and hashes of what is on disk."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nextword.project.errors import NextwordError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` if the block succeeds."""
    scratch = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(scratch)
    try:
        yield scratch
        for file in files_under(scratch):
            with file.open("rb+") as written:
                os.fsync(written.fileno())
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)
    except OSError as error:
        raise NextwordError(f"could not write {path}: {error}") from error
    finally:
        remove(scratch)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files at any depth in name order, less hidden ones."""
    if not path.is_dir():
        return [path]
    children = sorted(child for child in path.iterdir() if not is_hidden(child.name))
    return [file for child in children for file in files_under(child)]


def is_hidden(name: str) -> bool:
    """Whether a system, an editor or Python left this file, not the user."""
    litter = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "_SUCCESS")
    return name.startswith((".", "~$")) or name in litter


def digest(*parts: Path | str) -> str:
    """One SHA-256 of strings and of the names and contents of files and folders."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            total.update(part.encode() + b"\0")
            continue
        for file in files_under(part):
            total.update(os.fsencode(file.relative_to(part).as_posix()) + b"\0")
            with file.open("rb") as content:
                total.update(hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest()
