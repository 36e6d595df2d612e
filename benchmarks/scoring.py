"""Scoring against release 0.1.0, with its default LSTM and with today's, on the default corpus."""

import io
import os
import subprocess
import tarfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from workspace import ROOT, Measured, Workspace, seconds, workspace

import nextword
from nextword.commands.presets import render
from nextword.corpus.normalized import read_split
from nextword.project.layout import NORMALIZED, PARAMS, outputs_of
from nextword.project.params import Entry, Params

RELEASE = "62cac96"
ROUNDS = 3
MODEL = outputs_of("lstm").model
COMMAND = ("-c", "from nextword.cli import main; main()", "score")
IN_PYTHON = """
import sys, time, nextword
model, lines = nextword.load(sys.argv[1]), open(sys.argv[2]).readlines()
options = {"fast": True} if "--fast" in sys.argv else {}
model.score("to warm up", **options)
started = time.perf_counter()
targets = sum(len(each.surprisals) for each in model.score_all(lines, **options))
print(targets / (time.perf_counter() - started))
"""


def scoring(other_domain: Path) -> None:
    with workspace() as old, workspace() as new:
        os.environ["XDG_CACHE_HOME"] = str(new.root)  # where --fast keeps its fit
        packed = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(packed)) as release:
            release.extractall(old.root)
        old = replace(old, environment={"PYTHONPATH": "src"})
        (new.root / PARAMS).write_text(render(Params(models={"lstm": Entry(cell="lstm")})))
        for stage in ("example", "normalize", "vocab", "train lstm"):
            name, *model = stage.split()
            old.python(f"stages/{name}.py", *model)
            new.stage(name, *model)
        held_out, other = _texts(new, "valid", "test"), _other_texts(other_domain)
        models = {"0.1.0's model": old.root / MODEL, "today's model": new.root / MODEL}
        for name, folder in models.items():
            _errors(name, nextword.load(folder), {"held-out": held_out, "other domain": other})
        _speed(old, new, models, held_out)
        _hypotheses(old, new, other)
        then, now = old.python("stages/evaluate.py", "lstm"), new.stage("evaluate", "lstm")
        print(f"the evaluate stage: {now}, {then.seconds / now.seconds:.2f} times as fast")
        _memory(new, other)


def _texts(project: Workspace, *splits: str) -> list[str]:
    batches = (batch for split in splits for batch in read_split(project.root / NORMALIZED, split))
    return [text for batch in batches for text in batch.to_pylist()]


def _other_texts(corpus: Path) -> list[str]:
    with workspace() as project:
        project.configure(corpus, "ptb")
        project.stage("normalize")
        return _texts(project, "valid")


def _errors(name: str, model: Any, samples: dict[str, list[str]]) -> None:
    print(
        f"{name}: the first use of fast takes {seconds(lambda: model.score('a', fast=True)):.0f} s"
    )
    for title, texts in samples.items():
        exact, fast = (
            np.concatenate([each.surprisals for each in model.score_all(texts, fast=fast)])
            for fast in (False, True)
        )
        error, change = np.sqrt(np.mean((fast - exact) ** 2)), np.expm1(np.mean(fast - exact))
        print(f"  {title}: a word's error is {error:.3f} nats, and perplexity's {change:+.2%}")


def _speed(old: Workspace, new: Workspace, models: dict[str, Path], texts: list[str]) -> None:
    sizes = {"few": texts[:10], "some": texts[: len(texts) // 2], "many": texts * 3}
    few, some, many = (_file(new, name, lines) for name, lines in sizes.items())
    jobs = {"release 0.1.0": (old, old.root / MODEL, "")} | {
        f"{name} {option}": (new, folder, option)
        for name, folder in models.items()
        for option in ("", "--fast")
    }

    def times(project: Workspace, folder: Path, option: str) -> list[float]:
        rate = float(project.python("-c", IN_PYTHON, folder, some, option).output)
        return [1 / rate, *(_score(project, folder, each, option).seconds for each in (few, many))]

    found = np.median([[times(*job) for job in jobs.values()] for _ in range(ROUNDS)], axis=0)
    for name, (word, small, large), ratios in zip(jobs, found, found[0] / found, strict=True):
        print(
            f"{name:<22} Python {1 / word:>8,.0f} words/s ({ratios[0]:.2f}); "
            f"the command on 10 texts {small:.1f} s ({ratios[1]:.2f}), "
            f"on {len(sizes['many']):,} {large:.1f} s ({ratios[2]:.2f})"
        )


def _hypotheses(old: Workspace, new: Workspace, texts: list[str]) -> None:
    """Ten of each text, each with one word changed, as a recogniser's best are."""
    random, lines = np.random.default_rng(0), []
    for words in (text.split() for text in texts[:500] for _ in range(10)):
        words[random.integers(len(words))] = random.choice(words)
        lines.append(" ".join(words))
    file = _file(new, "hypotheses", lines)
    then, now = (
        float(p.python("-c", IN_PYTHON, old.root / MODEL, file).output) for p in (old, new)
    )
    print(f"hypotheses, exactly, with 0.1.0's model: {now:,.0f} words/s ({now / then:.2f})")


def _memory(new: Workspace, texts: list[str]) -> None:
    """Short lines of many lengths: it is the variety of shapes that takes memory."""
    random = np.random.default_rng(0)
    for count in (100_000, 1_000_000):
        lengths = random.geometric(0.25, count)
        lines = (" ".join(t.split()[:n]) for t, n in zip(cycle(texts), lengths, strict=False))
        file = _file(new, "lines", list(lines))
        found = [_score(new, new.root / MODEL, file, option).gigabytes for option in ("", "--fast")]
        print(f"{count:,} lines: {found[0]:.2f} GB, and {found[1]:.2f} GB with --fast", flush=True)


def _score(project: Workspace, model: Path, file: Path, option: str) -> Measured:
    return project.python(*COMMAND, model, file, *option.split())


def _file(project: Workspace, name: str, lines: list[str]) -> Path:
    (path := project.root / f"{name}.txt").write_text("\n".join(lines))
    return path
