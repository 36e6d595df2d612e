"""The `nextword` command. Each command imports what it needs, so that `--help` is instant."""

import sys

import typer

from nextword.commands import model_commands, project_commands
from nextword.project.errors import one_line_errors

app = typer.Typer(
    help="RNN, GRU and LSTM models of your own text, that write, classify, tag and translate.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(model_commands.app)
app.add_typer(project_commands.app)


def main() -> None:
    with one_line_errors():
        try:
            sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
        except typer.TyperException as error:  # left to itself, it adds the usage and a hint
            message = error.format_message().replace("Value error, ", "")
            print(f"error: {message}", file=sys.stderr)
            sys.exit(error.exit_code)
