"""`make bench`: see docs/performance.md."""

import os
import platform
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

PARTS = ("race", "cores", "throughput", "inference", "scoring", "labels", "translation", "size")
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def main(
    corpus: Annotated[Path, typer.Option(help="Penn Treebank's folder.")] = Path("data/raw/ptb"),
    parts: Annotated[
        str, typer.Option(help=f"Any of {PARTS}.")
    ] = "race,cores,throughput,inference,scoring,labels,translation",
    classified: Annotated[Path, typer.Option(help="To classify.")] = Path("data/raw/banking77"),
    tagged: Annotated[Path, typer.Option(help="To tag.")] = Path("data/raw/ud-english-ewt"),
    huffpost: Annotated[Path, typer.Option(help="The large case.")] = Path("data/raw/huffpost"),
    pairs: Annotated[Path, typer.Option(help="Multi30k's folder.")] = Path("data/raw/multi30k"),
    mixed_precision: bool = True,
    preset: Annotated[bool, typer.Option(help="Also race the preset ptb.")] = False,
    chart: Annotated[Path | None, typer.Option(help="Draw the race here.")] = None,
    millions: Annotated[str, typer.Option(help="Corpus sizes, in words.")] = "4,40,400",
) -> None:
    wanted = set(parts.split(","))
    if wanted - set(PARTS):
        raise typer.BadParameter(f"choose from {PARTS}", param_hint="--parts")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    if "size" in wanted:
        from size import size

        size([int(count) for count in millions.split(",")])
    if wanted & {"labels", "translation"}:
        from labels import labelling, large_case
        from translation import translation

        jobs = [
            ("labels", partial(labelling, "classify"), "classified", classified),
            ("labels", partial(labelling, "tag"), "tagged", tagged),
            ("labels", partial(large_case), "huffpost", huffpost),
            ("translation", partial(translation), "pairs", pairs),
        ]
        for _, job, option, path in (each for each in jobs if each[0] in wanted):
            if path.exists():
                job(path)
            else:
                print(f"skipped, as there is no {path}: give --{option}")
    if wanted <= {"size", "labels", "translation"}:
        return
    if not corpus.is_dir():
        raise typer.BadParameter("give Penn Treebank's folder: make bench CORPUS=path")

    import torch
    from busy import busy
    from inference import inference
    from race import race
    from scoring import scoring
    from throughput import throughput

    from nextword.model.devices import choose_device, training_dtype

    device = choose_device("auto")
    gpu = device.type == "cuda"
    name = torch.cuda.get_device_name() if gpu else torch.backends.cpu.get_cpu_capability()
    print(f"torch {torch.__version__}, {name}, {training_dtype(device, mixed_precision)}")
    if "race" in wanted:
        race(corpus, device.type, mixed_precision, preset, chart)
    if "cores" in wanted:
        busy(corpus, mixed_precision)
    if "throughput" in wanted:
        throughput(corpus, device, mixed_precision)
    if "inference" in wanted:
        inference(corpus)
    if "scoring" in wanted:
        scoring(corpus)


if __name__ == "__main__":
    app()
