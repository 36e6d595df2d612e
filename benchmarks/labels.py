"""A classifier and a tagger beside their baselines: training, and then work, by each interface."""

import json
import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow.parquet as pq
from workspace import Workspace, seconds, workspace

import nextword
from nextword.project.layout import NGRAM, NORMALIZED, outputs_of

SCRIPT = Path(sys.executable).with_name("nextword")
NAMES = (NGRAM, "lstm")
COUNTS = (10, 100_000)
ROUNDS = 3


def labelling(task: str, corpus: Path) -> None:
    with workspace() as project:
        _train(project, task, corpus)
        held_out = pq.read_table(project.root / NORMALIZED / "test.parquet").to_pydict()
        models = [nextword.load(project.root / outputs_of(name).model) for name in NAMES]
        for count in COUNTS:
            texts = list(islice(cycle(held_out["text"]), count))
            (file := project.root / "texts.txt").write_text("\n".join(texts))
            words = sum(len(text.split()) for text in texts)
            ways = {"Python": [partial(_in_python, model, texts) for model in models]}
            if task == "tag":
                lists = list(islice(cycle(held_out["words"]), count))
                ways["Python, given words"] = [partial(_in_python, each, lists) for each in models]
            ways["the command"] = [
                partial(_by_command, project, task, name, file) for name in NAMES
            ]
            for way, jobs in ways.items():
                rounds = [[job() for job in jobs] for _ in range(ROUNDS if count < 1000 else 1)]
                theirs, ours = map(median, zip(*rounds, strict=True))
                print(
                    f"  {count:,} texts, {way}: {ours:.3f} s, {words / ours:,.0f} words/s; "
                    f"the baseline {theirs:.3f} s; {theirs / ours:.2f} times as fast",
                    flush=True,
                )


def large_case(huffpost: Path) -> None:
    with workspace() as project:
        _train(project, "classify", huffpost, column="headline", target="category")


def _train(project: Workspace, task: str, corpus: Path, **columns: str) -> None:
    print(f"{task}, on {corpus.name}")
    project.configure(corpus, task, columns, models={"lstm": {"cell": "lstm"}})
    for stage in ("normalize", "vocab", NGRAM, "train lstm", "evaluate lstm", "report"):
        print(f"  {stage}: {project.stage(*stage.split())}", flush=True)
    for name in NAMES:
        print(f"  {name}: {json.loads((project.root / outputs_of(name).metrics).read_bytes())}")


def _in_python(model: Any, texts: list[Any]) -> float:
    return seconds(lambda: sum(1 for _ in getattr(model, f"{model.task}_all")(texts)))


def _by_command(project: Workspace, task: str, name: str, file: Path) -> float:
    return project.python(SCRIPT, task, outputs_of(name).model, file, "--read-as", "text").seconds
