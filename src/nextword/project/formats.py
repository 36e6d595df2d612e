"""Reading what was stored: a folder's label, with its format and version, and a line for damage."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from nextword.project.errors import NextwordError, cause_of, listing
from nextword.project.files import digest, files_under
from nextword.project.layout import MODELS

LABEL = "config.json"
REMAKE = "run `dvc repro` to make it again"


def is_damage(error: Exception) -> bool:
    """Whether a failure to read lies in the file, not in the machine's memory, disk or rights."""
    if isinstance(error, OSError):
        return error.errno in (None, errno.ENOENT, errno.EINVAL)  # a damaged offset is invalid
    return not isinstance(error, MemoryError) and "allocate memory" not in str(error)


@contextmanager
def reading(path: Path, fault: str = "is damaged", cure: str = REMAKE) -> Iterator[None]:
    """Failing to read a stage's output in the block is a user's error."""
    if not path.exists():
        raise NextwordError(f"{path} is missing; {cure}")
    try:
        yield
    except NextwordError:
        raise
    except Exception as error:  # numpy, parquet, safetensors and torch each raise their own kinds
        if not is_damage(error):
            raise NextwordError(f"could not read {path}: {cause_of(error)}") from error
        raise NextwordError(f"{path} {fault}: {cause_of(error)}; {cure}") from error


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    @property
    def title(self) -> str:
        return f"nextword {self.name}"

    def label(self, folder: Path, **details: object) -> None:
        """Write the label last: it holds the digest of every other file."""
        config = {
            "format": self.title,
            "format_version": self.version,
            **details,
            "digests": {file.name: digest(file) for file in files_under(folder)},
        }
        (folder / LABEL).write_bytes(json.dumps(config, indent=2).encode())

    @contextmanager
    def open(
        self, folder: Path, cure: str = f"copy it again, or {REMAKE}"
    ) -> Iterator[dict[str, Any]]:
        """Yield the folder's label. Failing to read the folder in the block is a user's error."""
        if not folder.is_dir():
            raise NextwordError(f"there is no {self.name} at {folder}: it should be a folder")
        if not (folder / LABEL).exists() and (inner := _labelled_below(folder)):
            held = listing(inner, 4)
            raise NextwordError(f"{folder} is no {self.name}'s own folder; it holds {held}")
        with reading(folder, f"is not a whole {self.title}", cure):
            config = json.loads((folder / LABEL).read_bytes())
            found = config.get("format") if isinstance(config, dict) else None
            if not str(found).startswith("nextword "):
                raise ValueError("its config.json describes something else")
            if found != self.title:
                raise NextwordError(f"{folder} has the format {found!r:.40}, not {self.title!r}")
            if config["format_version"] > self.version:
                version = config["format_version"]
                raise NextwordError(f"{folder}: format version {version} needs a newer release")
            for name, expected in config["digests"].items():
                if digest(folder / Path(name).name) != expected:
                    raise ValueError(f"{name} is damaged or belongs to another {self.name}")
            yield config


def _labelled_below(folder: Path) -> list[str]:
    """For one who has named a project, or its folder of models."""
    labels = chain(folder.glob(f"*/{LABEL}"), folder.glob(f"{MODELS}/*/{LABEL}"))
    return sorted(str(label.parent.relative_to(folder)) for label in labels)


MODEL = Format("model", version=2)


def read_record[Record](path: Path, kind: type[Record]) -> Record:
    """A JSON file that a stage wrote."""
    with reading(path):
        return TypeAdapter(kind).validate_json(path.read_bytes())
