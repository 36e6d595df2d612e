"""The `nextword` command. Each command imports what it needs, so that `--help` is instant."""

import os
import subprocess
import sys
from itertools import pairwise
from typing import Annotated

import typer

from nextword.project.errors import NextwordError, one_line_errors
from nextword.project.layout import PARAMS

app = typer.Typer(
    help="Word-level RNN, GRU and LSTM language models of your own text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def preset(
    name: Annotated[str, typer.Argument(help="A file of presets/, less .yaml; or `default`.")],
    corpus: Annotated[str | None, typer.Option(help="The value for corpus.path.")] = None,
) -> None:
    """Rewrite params.yaml as the defaults plus a preset, backing up your edits."""
    from nextword.presets import apply_preset

    backup = apply_preset(name, corpus)
    print(f"{PARAMS} is now preset {name}" + (f"; your edits are in {backup}" if backup else ""))


@app.command()
def compare() -> None:
    """Print `dvc metrics diff` from each model to the next."""
    from nextword.project.layout import outputs_of
    from nextword.project.params_file import load_params
    from nextword.reporting.refs import NAMESPACE, git_answer, refresh_refs

    names = list(load_params(PARAMS).models)
    if missing := [name for name in names if not outputs_of(name).metrics.exists()]:
        raise NextwordError(f"{missing[0]} has no metrics yet: run `make repro`")
    if not git_answer("rev-parse", "--git-dir"):
        raise NextwordError("DVC compares git revisions, and this is no repository: see metrics/")
    refresh_refs(names)
    for before, after in pairwise(names):
        print(f"\n{before} -> {after}", flush=True)
        diff = [
            "metrics",
            "diff",
            "--all",
            "--no-path",
            f"{NAMESPACE}/{before}",
            f"{NAMESPACE}/{after}",
        ]
        if status := subprocess.call([sys.executable, "-m", "dvc", *diff]):
            raise typer.Exit(status)


@app.command()
def ui(port: int = 5000) -> None:
    """Serve the MLflow UI on the project's own runs."""
    from nextword.reporting import receipt

    if receipt.tracking_uri().startswith("http"):
        raise NextwordError("the runs are on the server in MLFLOW_TRACKING_URI: open that instead")
    if receipt.tracking_uri() == receipt.local_uri() and not receipt.local_database().exists():
        raise NextwordError("there are no runs yet: run `make repro`")
    receipt.follow_move()
    receipt.keep_mlflow_private()
    # One worker and no job runner: a quarter of the start-up time and a fifth of the memory.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    print(f"The runs will be at http://127.0.0.1:{port}/#/experiments/1/runs", flush=True)
    options = ["--backend-store-uri", receipt.tracking_uri(), "--workers", "1", "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options])


def main() -> None:
    with one_line_errors():
        app()
