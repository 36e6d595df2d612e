"""A scratch project in which the real stage scripts are run and measured."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nextword.presets import render
from nextword.project.params import Params
from nextword.project.params_file import read_yaml

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Measured:
    started: float  # by the wall clock
    seconds: float
    gigabytes: float  # peak resident memory
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


@dataclass(frozen=True)
class Workspace:
    root: Path

    def configure(self, corpus: Path, preset: str | None = None, **sections: Any) -> None:
        values = read_yaml(ROOT / "presets" / f"{preset}.yaml") if preset else {}
        values.setdefault("corpus", {})["path"] = str(corpus.resolve())
        (self.root / "params.yaml").write_text(render(Params.model_validate(values | sections)))

    def stage(self, name: str, *arguments: str) -> Measured:
        return self.python(ROOT / "stages" / f"{name}.py", *arguments)

    def python(self, *arguments: object) -> Measured:
        """Time a new process from start to end, imports included."""
        started = time.time()
        command = [sys.executable, *map(str, arguments)]
        with subprocess.Popen(command, cwd=self.root, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{command} failed")
        unit = 1 if sys.platform == "darwin" else 1024
        return Measured(started, time.time() - started, usage.ru_maxrss * unit / 1e9, output)


@contextmanager
def workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        yield Workspace(Path(folder))
