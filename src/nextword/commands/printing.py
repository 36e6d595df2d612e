"""Results on standard output: a table for a person, JSON Lines or TSV for a program."""

import csv
import json
import math
import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from nextword.inference.scored import Scored, perplexity_of
from nextword.project.errors import NextwordError, listing
from nextword.reporting.markdown import markdown_table

if TYPE_CHECKING:
    from nextword.inference.api import Generation
    from nextword.inference.context import Prediction

# What could end a row early or command a terminal.
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
FORMULA = re.compile(r"\s*[=+\-@]")
NUMBER = re.compile(r"-\d+(?:\.\d+)?")
WORD_COLUMNS = {
    "words": "{surprisal}",
    "spelled": "{spelled_surprisal}",
    "offsets": "{start}-{end}",
}
SHADES = ((3, "green"), (6, "default"), (9, "yellow"), (math.inf, "red"))  # by surprisal, in nats
BAR_WIDTH = 30

Row = dict[str, Any]
Scores = tuple[Scored, Row | None]  # with a table's other columns


def print_scores(batches: Iterable[list[Scores]], style: str | None, words: bool) -> None:
    with output(style) as console:
        if console is None:
            print_rows(([(s.record(words), others) for s, others in b] for b in batches), style)
            return
        console.print(f"{'log p':>9} {'ranking':>9} {'perplexity':>11}  text", style="bold")
        loss, targets = 0.0, 0
        for scored, others in (each for batch in batches for each in batch):
            totals = f"{scored.log_probability:9.2f} {scored.ranking_score:9.2f} "
            line = Text(f"{totals}{scored.perplexity:11.1f}  ") + _shaded(scored, words)
            console.print(line.append(beside(others), "dim"))
            loss, targets = loss - scored.log_probability, targets + len(scored.surprisals)
        if targets:
            total = (
                f"{-loss:9.2f} {'':9} {perplexity_of(loss, targets):11.1f}  all {targets:,} targets"
            )
            console.print(total, style="bold")


def print_rows(batches: Iterable[list[tuple[Row, Row | None]]], style: str | None) -> None:
    """Each answer, with its table's other columns."""
    header: list[str] = []
    for batch in batches:
        records = [with_others(*each) for each in batch]
        # Only a language model's scores of plain lines have no header.
        if style == "tsv" and batch and (batch[0][1] is not None or "targets" not in records[0]):
            records, header = _under_header(records, header)
        _print_records(records, style)


def beside(others: Row | None) -> str:
    return plain("".join(f" {name}={value}" for name, value in (others or {}).items()))


def print_predictions(predictions: list[Prediction], style: str | None) -> None:
    with output(style) as console:
        if console is None:
            _print_records(list(map(asdict, predictions)), style)
            return
        if not predictions:
            console.print("no word that the model knows begins like that")
        for each in predictions:
            bar = "█" * round(BAR_WIDTH * each.probability / predictions[0].probability)
            line = (
                f"{each.probability:7.2%} ",
                (f"{bar:<{BAR_WIDTH}} ", "cyan"),
                (plain(each.word.replace("\n", "↵")), "dim" if each.ends else ""),
            )
            console.print(Text.assemble(*line))


def print_generation(generation: Generation) -> None:
    if generation.unknown_words:
        print(f"not in the vocabulary: {plain(listing(generation.unknown_words))}", file=sys.stderr)
    with output("text"):
        texts = ["\n".join(map(plain, each.text.split("\n"))) for each in generation.continuations]
        print(("\n\n" if any("\n" in text for text in texts) else "\n").join(texts))


def print_records_or_tables(
    records: list[dict[str, Any]], tables: list[list[dict[str, str]]], style: str | None
) -> None:
    with output(style) as console:
        if console is None:
            _print_records(records, style)
        else:
            print("\n".join(map(markdown_table, filter(None, tables))), end="")


@contextmanager
def output(style: str | None) -> Iterator[Console | None]:
    """A console if a table is wanted."""
    table = style == "table" or (style is None and sys.stdout.isatty())
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        yield Console(markup=False, emoji=False, highlight=False, soft_wrap=True) if table else None
        sys.stdout.flush()
    except BrokenPipeError:
        # Python would try the pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        print("stopped: the output pipe was closed", file=sys.stderr)
        sys.exit(128 + signal.SIGPIPE)


def with_others(record: dict[str, Any], others: dict[str, Any] | None) -> dict[str, Any]:
    for name, value in (others or {}).items():
        while name in record or name in WORD_COLUMNS:
            name = f"input_{name}"
        record[name] = None if isinstance(value, float) and not math.isfinite(value) else value
    return record


def _under_header(
    records: list[dict[str, Any]], header: list[str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """A table's columns are named once, and every row has them all, in order."""
    rows = list(map(_columns, records))
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not header:
        rows, header = [dict(zip(names, names, strict=True)), *rows], names
    if late := [name for name in names if name not in header]:
        raise NextwordError(f"{listing(late)} comes too late for TSV's header: use --format jsonl")
    return [{name: row.get(name) for name in header} for row in rows], header


def _print_records(records: list[dict[str, Any]], style: str | None) -> None:
    if style == "tsv":
        rows = (map(_cell, _columns(record).values()) for record in records)
        csv.writer(sys.stdout, delimiter="\t", lineterminator="\n").writerows(rows)
    else:
        encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
        lines = (_escaped(encode(record)) + "\n" for record in records)
        sys.stdout.write("".join(lines))
    sys.stdout.flush()


def _escaped(line: str) -> str:
    if line.isascii() and "\x7f" not in line:  # JSON has escaped the rest
        return line
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _columns(record: dict[str, Any]) -> dict[str, Any]:
    """A list of words is three columns: their two surprisals, and their offsets."""
    columns = {}
    for name, value in record.items():
        if name != "words" or "targets" not in record or not isinstance(value, list):
            columns[name] = value
            continue
        for column, figure in WORD_COLUMNS.items():
            columns[column] = " ".join(
                f"{w['word']}{'?' * w['unknown']}:{figure.format_map(w)}" for w in value
            )
    return columns


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str):
        # The apostrophe keeps a spreadsheet from running the text.
        runs = FORMULA.match(plain(value)) and not NUMBER.fullmatch(value)
        return "'" * bool(runs) + plain(value)
    return value


def plain(text: str) -> str:
    return CONTROL.sub(" ", text)


def _shaded(scored: Scored, numbers: bool) -> Text:
    line = Text()
    for word, surprisal, spelled, unknown in scored.by_word:
        shade = next(colour for limit, colour in SHADES if surprisal < limit)
        line.append(f"{plain(word)}{'?' * unknown}", "magenta underline" if unknown else shade)
        figures = f" {surprisal:.1f}" + f" ({spelled:.1f} spelled)" * unknown
        line.append(f"{figures}  " if numbers else " ", "dim")
    return line
