"""The `nextword` command. Each command imports what it needs, so that `--help` is instant."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import nextword
from nextword.commands.options import (
    BY_DEFAULT,
    Ban,
    BanFile,
    CacheFit,
    Column,
    Corpus,
    Format,
    Header,
    ModelFolder,
    OnDevice,
    ReadAs,
    Target,
    Texts,
    Unit,
    UnitOrFile,
    UseCache,
    banned_words,
    chosen_cache,
    decoding_option,
    flag,
    from_options,
    reading_settings,
)
from nextword.project.errors import NextwordError, one_line_errors
from nextword.project.layout import PARAMS
from nextword.project.params import Decoding

app = typer.Typer(
    help="RNN, GRU and LSTM language models, classifiers and taggers of your own text.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command()
def score(
    context: typer.Context,
    model: ModelFolder,
    file: Texts = "-",
    column: Column = None,
    words: bool = flag("words", "Add each word's surprisal and offsets."),
    by_spaces: bool = flag("by-spaces", "The same, for the text's own space-separated words."),
    end: Annotated[bool, typer.Option(help="Whether the end of a text is scored too.")] = True,
    fast: bool = flag("fast", "Estimate the softmax: several times as quick, and not exact."),
    carry: bool = flag("carry", "Keep a stream's state between lines."),
    cache: UseCache = False,
    cache_fit: CacheFit = None,
    style: Format = None,
    read_as: ReadAs = "auto",
    header: Header = True,
    encoding: str = "utf-8",
    unit: Unit = "line",
    device: OnDevice = "cpu",
) -> None:
    """Give the log-probability and perplexity of each line, or of each row of a table."""
    from nextword.commands.given_file import rows_to_score
    from nextword.commands.printing import Scores, print_scores
    from nextword.tokens.vocabulary import LONGEST_TEXT

    def scored(rows: list[Any]) -> list[Scores]:
        found = scorer.score([text or "" for text, _ in rows])
        found = [each.by_spaces() for each in found] if by_spaces else found
        return [(each, others) for each, (_, others) in zip(found, rows, strict=True)]

    # A model that does not keep line breaks takes them for spaces.
    settings = reading_settings(context).model_copy(update={"stanzas": unit != "line"})
    with rows_to_score(file, settings, LONGEST_TEXT) as batches:
        scorer = nextword.load(model, device).scorer(
            carry, chosen_cache(cache, cache_fit), end, fast
        )
        print_scores(map(scored, batches), style, words or by_spaces)


@app.command()
def evaluate(
    context: typer.Context,
    paths: Annotated[
        list[str],
        typer.Argument(metavar="MODEL... [FILE]", help="FILE is any corpus; - is standard input."),
    ],
    column: Column = None,
    target: Target = None,
    style: Annotated[
        Literal["table", "jsonl"] | None, typer.Option("--format", help=BY_DEFAULT)
    ] = None,
    read_as: ReadAs = "auto",
    header: Header = True,
    encoding: str = "utf-8",
    unit: Unit = "auto",
    pattern: Annotated[str | None, typer.Option(help="Its (group) is the text.")] = None,
    sentences: bool = flag("sentences", "Split each text into sentences."),
    device: OnDevice = "cpu",
) -> None:
    """Give every held-out figure on a file, with 95% intervals, and compare several models."""
    from nextword.commands.evaluating import evaluate_models
    from nextword.project.formats import LABEL

    has_file = len(paths) > 1 and not Path(paths[-1], LABEL).exists()
    *models, file = paths if has_file else [*paths, "-"]
    if (not has_file and os.isatty(0)) or any(Path(each).is_file() for each in models):
        context.fail("name one or more models' folders, and then one file")
    evaluate_models(models, file, reading_settings(context), device, style)


@app.command()
def predict(
    model: ModelFolder,
    text: Annotated[str, typer.Argument(help="What has been written so far.")] = "",
    top: Annotated[int, typer.Option(min=1, help="How many words to show.")] = 10,
    complete: bool = flag("complete", "The last word is half typed."),
    ban: Ban = None,
    ban_file: BanFile = None,
    cache: UseCache = False,
    cache_fit: CacheFit = None,
    style: Format = None,
) -> None:
    """Give the likeliest next words."""
    from nextword.commands.printing import print_predictions

    print_predictions(
        nextword.load(model).predict(
            text, top, complete, chosen_cache(cache, cache_fit), banned_words(ban, ban_file)
        ),
        style,
    )


@app.command()
def generate(
    context: typer.Context,
    model: ModelFolder,
    prompt: Annotated[str, typer.Argument(help="The opening to continue.")] = "",
    samples: int = decoding_option("samples"),
    max_words: int = decoding_option("max_words"),
    greedy: bool = flag("greedy", "Always take the likeliest word."),
    temperature: float = decoding_option("temperature"),
    top_k: int = decoding_option("top_k"),
    top_p: float = decoding_option("top_p"),
    beams: int = decoding_option("beams"),
    no_repeat: int = decoding_option("no_repeat"),
    allow_unknown: bool = decoding_option("allow_unknown"),
    allow_placeholders: bool = decoding_option("allow_placeholders"),
    ban: Ban = None,
    ban_file: BanFile = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Makes the samples repeatable.")] = None,
    device: OnDevice = "cpu",
) -> None:
    """Continue a prompt: a sample a line or, for verse, a sample a stanza."""
    from nextword.commands.printing import print_generation

    given = {"banned": banned_words(ban, ban_file)} | ({"temperature": 0} if greedy else {})
    decoding = from_options(Decoding, context, given)
    print_generation(nextword.load(model, device).generate(prompt, decoding, seed))


@app.command()
def classify(
    context: typer.Context,
    model: ModelFolder,
    file: Texts = "-",
    column: Column = None,
    top: Annotated[int, typer.Option(min=0, help="Probabilities to give; 0 is all.")] = 0,
    style: Format = None,
    read_as: ReadAs = "auto",
    header: Header = True,
    encoding: str = "utf-8",
    unit: UnitOrFile = None,
    device: OnDevice = "cpu",
) -> None:
    """Give each text's label, and the probability of each class."""
    from nextword.commands.classifying import classify_file

    classify_file(
        nextword.load(model, device), file, reading_settings(context), style, top, not unit
    )


@app.command()
def tag(
    context: typer.Context,
    model: ModelFolder,
    file: Texts = "-",
    column: Column = None,
    style: Annotated[
        Literal["table", "jsonl", "conll"] | None,
        typer.Option("--format", help=f"{BY_DEFAULT} CoNLL comes back as CoNLL."),
    ] = None,
    read_as: ReadAs = "auto",
    header: Header = True,
    encoding: str = "utf-8",
    unit: Unit = "line",
    device: OnDevice = "cpu",
) -> None:
    """Give each word's tag: in raw text, with offsets into it, or in CoNLL."""
    from nextword.commands.tagging import tag_file

    tag_file(nextword.load(model, device), file, reading_settings(context), style)


@app.command()
def embed(
    context: typer.Context,
    model: ModelFolder,
    file: Texts = "-",
    column: Column = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .parquet or .npy file, not JSON Lines.")
    ] = None,
    force: bool = flag("force", "Replace that file."),
    read_as: ReadAs = "auto",
    header: Header = True,
    encoding: str = "utf-8",
    unit: UnitOrFile = None,
    device: OnDevice = "cpu",
) -> None:
    """Give a vector for each text, from a network of any task."""
    from nextword.commands.vector_files import embed_file

    embed_file(
        nextword.load(model, device), file, reading_settings(context), output, force, not unit
    )


@app.command()
def export(
    model: ModelFolder,
    output: Annotated[
        Path | None, typer.Argument(help="By default, the model's name.onnx.")
    ] = None,
    force: bool = flag("force", "Replace a file that is not an earlier export."),
    vectors: bool = flag("vectors", "A language model gives what embed averages, not scores."),
) -> None:
    """Write a network as ONNX, with the code that turns text into its inputs."""
    from nextword.commands.export import export_onnx

    output = output or Path(f"{model.resolve().name}.onnx")
    codec = export_onnx(nextword.load(model), output, force, vectors)
    print(f"wrote {output}, and {codec} to turn text into ids and back")


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")],
    corpus: Corpus = None,
    column: Column = None,
    target: Target = None,
    preset: Annotated[str | None, typer.Option(help="Such as prose, classify or tag.")] = None,
) -> None:
    """Make a git and DVC project that trains on your text."""
    from nextword.commands.scaffold import create_project

    create_project(folder, corpus, column, target, preset)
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
) -> None:
    """Rewrite params.yaml as a preset, with a backup; or with no name, change only the corpus."""
    from nextword.commands.own_corpus import corpus_settings
    from nextword.commands.presets import apply_preset, change_corpus
    from nextword.corpus.identity import locate

    settings = corpus_settings(locate(corpus) if corpus else None, column, target)
    if name:
        backup = apply_preset(name, settings)
        print(f"{PARAMS} is now preset {name}" + f"; your edits are in {backup}" * bool(backup))
    elif settings:
        change_corpus(settings)
    else:
        raise NextwordError("name a preset, or give --corpus, --column or --target")
    for key, value in settings.items():
        print(f"corpus.{key} is now {'null' if value is None else value}")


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


def main() -> None:
    with one_line_errors():
        try:
            sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
        except typer.TyperException as error:  # left to itself, it adds the usage and a hint
            message = error.format_message().replace("Value error, ", "")
            print(f"error: {message}", file=sys.stderr)
            sys.exit(error.exit_code)
