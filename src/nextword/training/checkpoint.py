"""Snapshots of a run in progress, from which it resumes by itself."""

import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout

from nextword.project.files import atomic, digest
from nextword.project.params import Run
from nextword.training.history import History
from nextword.training.team import Team

DEFAULT_SECONDS = 30


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    every_seconds: float = DEFAULT_SECONDS
    after_save: Callable[[History], None] = lambda history: None

    def save(self, snapshot: dict[str, Any]) -> None:
        with atomic(self.path) as scratch, scratch.open("wb") as file:
            try:
                torch.save(snapshot, file)
            except RuntimeError as error:  # how torch reports a full disk
                raise OSError(error.__context__ or error) from error

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            with zipfile.ZipFile(self.path) as archive:  # torch writes checksums but reads none
                if archive.testzip():
                    raise zipfile.BadZipFile
            snapshot: dict[str, Any] = torch.load(self.path, "cpu", weights_only=True)
        except Exception:  # whatever the damage, the cure is the same
            print(f"{self.path} is damaged, so training starts again")
            return None
        return snapshot


@contextmanager
def claim_checkpoint(folder: Path, run: Run, data_hash: str, team: Team) -> Iterator[Checkpoint]:
    """The checkpoint of exactly this run, held against any other process until the block ends."""
    code = sorted(
        Path(str(module.__file__))
        for name, module in list(sys.modules.items())
        if name.startswith("nextword.")
    )
    setup = f"{torch.__version__} {np.__version__} {team.device.type} {team.size}"
    path = folder / f"{digest(run.model_dump_json(), data_hash, setup, *code)[:20]}.pt"
    checkpoint = Checkpoint(path, float(os.getenv("NEXTWORD_CHECKPOINT_SECONDS", DEFAULT_SECONDS)))
    if not team.leads:
        yield checkpoint
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout:
        print("another process is training this same model; waiting for it to end", flush=True)
        lock.acquire()
    try:
        path.with_suffix(".done").unlink(missing_ok=True)
        yield checkpoint
        # Not deleted yet: a kill before DVC has recorded the model would lose the whole run.
        path.with_suffix(".done").touch()
    finally:
        lock.release()
