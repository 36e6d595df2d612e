"""The label on a stored folder, which says what it holds and in which version of the format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nextword.project.errors import NextwordError
from nextword.project.files import digest, files_under


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    def label(self, folder: Path, **details: object) -> None:
        """Write the label last: it holds the digest of every other file."""
        config = {
            "format": f"nextword {self.name}",
            "format_version": self.version,
            **details,
            "digests": {file.name: digest(file) for file in files_under(folder)},
        }
        (folder / "config.json").write_bytes(json.dumps(config, indent=2).encode())

    @contextmanager
    def open(self, folder: Path) -> Iterator[dict[str, Any]]:
        """Yield the folder's label. Failing to read the folder in the block is a user's error."""
        if not folder.is_dir():
            raise NextwordError(f"there is no {self.name} at {folder}: it should be a folder")
        try:
            config = json.loads((folder / "config.json").read_bytes())
            if not isinstance(config, dict) or config.get("format") != f"nextword {self.name}":
                raise ValueError("its config.json describes something else")
            if config["format_version"] > self.version:
                raise ValueError(f"format version {config['format_version']} needs a newer release")
            for name, expected in config["digests"].items():
                if digest(folder / Path(name).name) != expected:
                    raise ValueError(f"{name} is damaged or belongs to another {self.name}")
            yield config
        except Exception as error:  # parquet, safetensors and torch each raise their own kinds
            cause = str(error).strip().partition("\n")[0]
            message = f"{folder} is not a whole nextword {self.name}: {cause}"
            raise NextwordError(message) from error
