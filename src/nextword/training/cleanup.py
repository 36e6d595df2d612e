"""Deleting the checkpoints of runs whose models DVC has safely recorded."""

from contextlib import suppress
from pathlib import Path


def discard_finished_checkpoints(folder: Path) -> None:
    for marker in folder.glob("*.done"):
        from filelock import FileLock, Timeout  # slow to import, and seldom needed

        with suppress(Timeout), FileLock(marker.with_suffix(".lock"), timeout=0):
            marker.with_suffix(".pt").unlink(missing_ok=True)
            marker.with_suffix(".json").unlink(missing_ok=True)
            marker.unlink(missing_ok=True)
