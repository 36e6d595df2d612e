"""A scratch project in which the real stage scripts are run and measured."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nextword.commands.presets import render
from nextword.project.params import Params
from nextword.project.params_file import read_yaml

ROOT = Path(__file__).resolve().parent.parent
# A small go-between, as a child's peak memory is never reported as less than its parent's.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.time()
subprocess.check_call(sys.argv[1:])
print(started, time.time(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
    environment: dict[str, str] = field(default_factory=dict)

    def configure(
        self,
        corpus: Path,
        preset: str | None = None,
        columns: dict[str, str] | None = None,
        **sections: Any,
    ) -> None:
        values = read_yaml(ROOT / "presets" / f"{preset}.yaml") if preset else {}
        values.setdefault("corpus", {}).update(columns or {}, path=str(corpus.resolve()))
        (self.root / "params.yaml").write_text(render(Params.model_validate(values | sections)))

    def stage(self, name: str, *arguments: str) -> Measured:
        return self.python(ROOT / "stages" / f"{name}.py", *arguments)

    def python(self, *arguments: object) -> Measured:
        """Time a new process from start to end, imports included."""
        command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
        lines = subprocess.check_output(
            command, cwd=self.root, env=os.environ | self.environment, text=True
        )
        output, _, last = lines.rstrip().rpartition("\n")
        started, ended, peak = map(float, last.split())
        unit = 1 if sys.platform == "darwin" else 1024
        return Measured(started, ended - started, peak * unit / 1e9, output)


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


@contextmanager
def workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        yield Workspace(Path(folder))
