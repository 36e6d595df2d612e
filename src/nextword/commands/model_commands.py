"""The commands that put a trained model to work: their options, and what each calls."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import nextword
from nextword.commands.options import (
    BY_DEFAULT,
    Adapt,
    Ban,
    BanFile,
    CacheFit,
    Column,
    Condition,
    ConditionColumn,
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
    opened_model,
    reading_settings,
)
from nextword.project.errors import NextwordError
from nextword.project.params import BEAMS, MOST_BEAMS, Decoding

app = typer.Typer()


@app.command()
def score(
    context: typer.Context,
    model: ModelFolder,
    file: Texts = "-",
    column: Column = None,
    condition: Condition = None,
    words: bool = flag("words", "Add each word's surprisal and offsets."),
    by_spaces: bool = flag("by-spaces", "The same, for the text's own space-separated words."),
    end: Annotated[bool, typer.Option(help="Whether the end of a text is scored too.")] = True,
    fast: bool = flag("fast", "Estimate the softmax: several times as quick, and not exact."),
    carry: bool = flag("carry", "Keep a stream's state between lines."),
    cache: UseCache = False,
    cache_fit: CacheFit = None,
    adapt: Adapt = False,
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
        scorer = opened_model(model, device, condition).scorer(
            carry, chosen_cache(cache, cache_fit), end, fast, adapt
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
    condition: Condition = None,
    condition_column: ConditionColumn = None,
    adapt: Adapt = False,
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
    settings = reading_settings(context)
    if condition is not None and condition_column:
        context.fail("give --condition or --condition-column, not both")
    loaded: dict[str, Any] = {folder: nextword.load(folder, device) for folder in models}
    if condition is not None:  # a baseline beside them takes none
        taking = [name for name, model in loaded.items() if getattr(model, "conditions", ())]
        try:
            loaded |= {name: loaded[name].given(condition) for name in taking or loaded}
        except NextwordError as error:
            hint = "; a column of labels is --condition-column" * bool(taking)
            raise NextwordError(f"{error}{hint}") from error
    evaluate_models(loaded, file, settings, adapt, style)


@app.command()
def predict(
    model: ModelFolder,
    text: Annotated[str, typer.Argument(help="What has been written so far.")] = "",
    top: Annotated[int, typer.Option(min=1, help="How many words to show.")] = 10,
    condition: Condition = None,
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
        opened_model(model, "cpu", condition).predict(
            text, top, complete, chosen_cache(cache, cache_fit), banned_words(ban, ban_file)
        ),
        style,
    )


@app.command()
def generate(
    context: typer.Context,
    model: ModelFolder,
    prompt: Annotated[str, typer.Argument(help="The opening to continue.")] = "",
    condition: Condition = None,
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
    print_generation(opened_model(model, device, condition).generate(prompt, decoding, seed))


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
def translate(
    context: typer.Context,
    model: ModelFolder,
    file: Texts = "-",
    column: Column = None,
    beams: Annotated[
        int, typer.Option(min=1, max=MOST_BEAMS, help="The width of the search.")
    ] = BEAMS,
    greedy: bool = flag("greedy", "One beam: quicker, and a little worse."),
    style: Annotated[
        Literal["text", "jsonl", "tsv"], typer.Option("--format", help="text is a line for each.")
    ] = "text",
    read_as: ReadAs = "auto",
    header: Header = True,
    encoding: str = "utf-8",
    unit: Unit = "line",
    device: OnDevice = "cpu",
) -> None:
    """Write each text's translation, or whatever else the model has learnt to make of it."""
    from nextword.commands.translating_file import translate_file

    if greedy and beams not in (1, BEAMS):
        context.fail("give --greedy or --beams, not both")
    settings = reading_settings(context)
    translate_file(nextword.load(model, device), file, settings, style, 1 if greedy else beams)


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
    condition: Condition = None,
    vectors: bool = flag("vectors", "A language model gives what embed averages, not scores."),
) -> None:
    """Write a network as ONNX, with the code that turns text into its inputs."""
    from nextword.commands.export import export_onnx

    output = output or Path(f"{model.resolve().name}.onnx")
    codec = export_onnx(opened_model(model, "cpu", condition), output, force, vectors)
    print(f"wrote {output}, and {codec} to turn text into ids and back")
