"""A trained model at work, through the command line and through Python."""

import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
from workspace import Workspace, workspace

import nextword
from nextword.corpus.normalized import read_split
from nextword.project.layout import NORMALIZED, outputs_of
from nextword.project.params import ModelParams, TrainParams

MODEL = outputs_of("lstm").model
SCRIPT = Path(sys.executable).with_name("nextword")


def inference(corpus: Path) -> None:
    for preset in ("ptb", "prose"):
        _of_preset(corpus, preset)


def _of_preset(corpus: Path, preset: str) -> None:
    with workspace() as project:
        project.configure(corpus, preset, model=ModelParams(), train=TrainParams(epochs=1))
        for stage in ("normalize", "vocab", "train lstm"):
            project.stage(*stage.split())
        model = nextword.load(project.root / MODEL)
        assert isinstance(model, nextword.Model)
        lines = [
            text
            for batch in read_split(project.root / NORMALIZED, "valid")
            for text in batch.to_pylist()
        ]
        size, token = model.vocabulary.predicted_words, model.vocabulary.token_name
        print(f"An LSTM of the default size, with {size:,} {token}s")
        for arguments in (["--help"], ["predict", MODEL, "he was"]):
            cold = median(project.python(SCRIPT, *arguments).seconds for _ in range(5))
            print(f"  nextword {arguments[0]}: {cold:.2f} s")
        _keystrokes(model, lines)
        _generation(project, model)
        adapting(model, lines)


def adapting(model: nextword.Model, lines: list[str]) -> None:
    def rate(adapt: bool) -> float:
        started = time.perf_counter()
        found = model.score_all(lines[:1000], model.rules.stream, adapt=adapt)
        return sum(len(each.surprisals) for each in found) / (time.perf_counter() - started)

    plain, adapted = rate(False), rate(True)
    print(f"  adapting: {adapted:,.0f} words/s, or {adapted / plain:.2f} of the plain rate")


def _keystrokes(model: nextword.Model, lines: list[str]) -> None:
    times = []
    for line in lines[:100]:
        context, typed = model.start(), ""
        for key in line:
            started = time.perf_counter()
            if key == " ":
                context.advance(typed)
            typed = "" if key == " " else typed + key
            context.predict(5, typed)
            times.append(1000 * (time.perf_counter() - started))
    print(
        f"  a keystroke: {np.mean(times):.2f} ms; 99 in 100 under {np.percentile(times, 99):.2f} ms"
    )


def _generation(project: Workspace, model: nextword.Model) -> None:
    def rate(calls: int, decoding: nextword.Decoding) -> float:
        started = time.perf_counter()
        found = [model.generate("the", decoding, seed).continuations for seed in range(calls)]
        return sum(len(each.words) for some in found for each in some) / (
            time.perf_counter() - started
        )

    ways: list[dict[str, float]] = [{}, {"top_k": 40}, {"top_p": 0.9}]
    for way in ways:
        one, many = (nextword.Decoding.model_validate({"samples": n} | way) for n in (1, 2000))
        print(f"  generating {way}: {rate(200, one):,.0f} words/s, {rate(1, many):,.0f} batched")
    for count in (10, 10_000):
        command = project.python(SCRIPT, "generate", MODEL, "--samples", count, "--seed", 0)
        words = len(command.output.split()) / command.seconds
        print(f"  nextword generate, {count:,} samples: {command}, {words:,.0f} words/s")
