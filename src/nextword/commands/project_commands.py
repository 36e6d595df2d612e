"""The commands that make, change and review a project: their options, and what each calls."""

from pathlib import Path
from typing import Annotated

import typer

from nextword.commands.options import (
    Column,
    ConditionColumn,
    Corpus,
    StartFrom,
    Target,
)
from nextword.project.errors import NextwordError
from nextword.project.layout import PARAMS

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")],
    corpus: Corpus = None,
    column: Column = None,
    target: Target = None,
    condition: ConditionColumn = None,
    start_from: StartFrom = None,
    preset: Annotated[
        str | None, typer.Option(help="Such as prose, classify, tag or translate.")
    ] = None,
) -> None:
    """Make a git and DVC project that trains on your text."""
    from nextword.commands.own_corpus import corpus_settings
    from nextword.commands.scaffold import create_project

    columns = corpus_settings(None, column, target, condition)
    create_project(folder, corpus, columns, preset, start_from)
    print(f"made a project in {folder}; run `dvc repro` there, with this environment active")


@app.command()
def upgrade() -> None:
    """Bring the project in this folder up to date with the installed nextword."""
    from nextword.commands.upgrade import upgrade_project

    upgrade_project()


@app.command()
def check(
    against: Annotated[str, typer.Option(metavar="REV", help="A branch, a tag or a commit.")],
    tolerance: Annotated[float, typer.Option(help="How much worse may pass, in percent.")] = 1.0,
) -> None:
    """Fail if a model is worse than at a git revision. Status 3: they cannot be compared."""
    from nextword.commands.regression import check_against

    raise typer.Exit(check_against(against, tolerance))


@app.command()
def preset(
    name: Annotated[
        str | None, typer.Argument(help="A file of presets/, less .yaml; or `default`.")
    ] = None,
    corpus: Corpus = None,
    column: Column = None,
    target: Target = None,
    condition: ConditionColumn = None,
    start_from: StartFrom = None,
) -> None:
    """Rewrite params.yaml as a preset, with a backup; or with no name, set only what is given."""
    from nextword.commands.own_corpus import corpus_settings, parent_named, parent_settings
    from nextword.commands.presets import apply_preset, change_params, task_after
    from nextword.corpus.identity import locate

    if parent := parent_named(start_from):
        parent.check_task(task_after(name))
    changes = {
        "corpus": corpus_settings(locate(corpus) if corpus else None, column, target, condition),
        **parent_settings(parent),
    }
    if start_from == "null":
        changes["train"] = {"start_from": None}
    if name:
        backup = apply_preset(name, changes)
        print(f"{PARAMS} is now preset {name}" + f"; your edits are in {backup}" * bool(backup))
    elif any(changes.values()):
        change_params(changes)
    else:
        raise NextwordError("name a preset, or give an option such as --corpus or --column")
    for section in ("corpus", "train"):
        for key, value in changes.get(section, {}).items():
            print(f"{section}.{key} is now {'null' if value is None else value}")


@app.command()
def compare(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN [RUN]]", help="A git revision, a DVC experiment or a project's folder."
        ),
    ] = None,
) -> None:
    """Print `dvc metrics diff` from each model to the next; or compare two runs."""
    from nextword.commands.comparing_runs import compare_runs
    from nextword.commands.review import compare_models

    if runs:
        compare_runs(runs)
    else:
        compare_models()


@app.command()
def ui(port: int = 5000) -> None:
    """Serve the MLflow UI on the project's own runs."""
    from nextword.commands.review import serve_ui

    serve_ui(port)
