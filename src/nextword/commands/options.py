"""The options that several commands have, and the settings that they stand for."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel, ValidationError

import nextword
from nextword.project.mix import Cache
from nextword.project.params import CorpusParams, Decoding, FileFormat

BY_DEFAULT = "By default, a table for a terminal and jsonl for a pipe."
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="Such as data/models/lstm.")]
Format = Annotated[
    Literal["table", "jsonl", "tsv"] | None,
    typer.Option("--format", help=BY_DEFAULT),
]
OnDevice = Annotated[str, typer.Option("--device", help="cpu, cuda, cuda:N or auto.")]
UseCache = Annotated[bool, typer.Option("--cache", help="Favour the words read so far.")]
Adapt = Annotated[bool, typer.Option("--adapt", help="Learn from the text that has been scored.")]
CacheFit = Annotated[
    Path | None, typer.Option(help="Use the cache as fitted in this file of data/analysis/.")
]
Corpus = Annotated[str | None, typer.Option(help="Your text: the value for corpus.path.")]
Column = Annotated[str | None, typer.Option(help="Its column: a name, a number, a path or null.")]
Target = Annotated[str | None, typer.Option(help="The column, or the files' ending, to predict.")]
Condition = Annotated[str | None, typer.Option(help="A label, for a model that takes one.")]
ConditionColumn = Annotated[str | None, typer.Option(help="A column of labels to be given.")]
StartFrom = Annotated[str | None, typer.Option(help="A model's folder, to train further.")]
Texts = Annotated[str, typer.Argument(help="Lines, or a table; - is standard input.")]
ReadAs = Annotated[FileFormat, typer.Option("--read-as", help="Overrules the file's ending.")]
Unit = Annotated[str, typer.Option(help="One text of plain text: auto, line, paragraph or file.")]
UnitOrFile = Annotated[
    str | None, typer.Option(help="One text of plain text: by default a line, or a folder's file.")
]
Header = Annotated[bool, typer.Option(help="Whether a table has a row of column names.")]
Ban = Annotated[list[str] | None, typer.Option(help="A word or phrase to avoid; repeatable.")]
BanFile = Annotated[Path | None, typer.Option(help="A file of them, one a line.")]


def flag(name: str, help: str) -> Any:
    return typer.Option(False, f"--{name}", help=help)


def decoding_option(name: str) -> Any:
    field = Decoding.model_fields[name]
    return typer.Option(field.default, f"--{name.replace('_', '-')}", help=field.description)


def from_options[Settings: BaseModel](
    kind: type[Settings], context: typer.Context, given: dict[str, Any]
) -> Settings:
    """Each setting is the option of the same name, if there is one."""
    named = {name: value for name, value in context.params.items() if name in kind.model_fields}
    try:
        return kind.model_validate(named | given)
    except ValidationError as error:
        from nextword.project.params_file import not_allowed

        problem = error.errors()[0]
        context.fail(not_allowed(f"--{problem['loc'][0]}".replace("_", "-"), problem))


def reading_settings(context: typer.Context) -> CorpusParams:
    from nextword.commands.own_corpus import corpus_settings

    named = (context.params.get(key) for key in ("column", "target", "condition_column"))
    columns = corpus_settings(None, *named)
    given = {"format": context.params["read_as"], "unit": context.params["unit"] or "line"}
    given |= {"condition": columns.get("condition")}  # not --condition, which is one label
    return from_options(CorpusParams, context, columns | given)


def opened_model(folder: Path | str, device: str = "cpu", condition: str | None = None) -> Any:
    model = nextword.load(folder, device)
    return model if condition is None else model.given(condition)


def banned_words(given: list[str] | None, file: Path | None) -> list[str]:
    from nextword.commands.lines import arriving_lines

    if file is None:
        return list(given or [])
    with arriving_lines(str(file), "utf-8", "save it as UTF-8") as batches:
        return [*(given or []), *(line for lines in batches for line in lines)]


def chosen_cache(wanted: bool, fit: Path | None) -> Cache | None:
    if fit:
        from nextword.analysis.findings import fitted_cache

        return fitted_cache(fit)
    return Cache() if wanted else None
