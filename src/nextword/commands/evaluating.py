"""`nextword evaluate`: some models' held-out figures on a file, and their paired comparison."""

import math
import sys
from collections.abc import Iterable, Mapping
from itertools import combinations, repeat
from pathlib import Path
from typing import Any

import pyarrow as pa

from nextword.commands.comparable import difference_of_rules
from nextword.commands.given_file import opened
from nextword.commands.printing import print_records_or_tables
from nextword.corpus.conditions import with_known_conditions
from nextword.corpus.labelled import LabelledReader
from nextword.corpus.normalized import RULES, SPLITS, read_rules, read_table
from nextword.evaluation.bootstrap import Bootstrap, Interval
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import BITS_PER_CHAR, MACRO_F1, PERPLEXITY, SPAN_F1, Metric
from nextword.inference.api import Model
from nextword.inference.at_work import ModelAtWork
from nextword.inference.labellers_at_work import Labeller
from nextword.inference.measuring import intervals, normalized
from nextword.inference.translator_at_work import Translator
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams, NormalizeParams

ADAPTED = " --adapt"  # its row comes beside the plain one

Row = dict[str, Any]


def evaluate_models(
    models: dict[str, Any], file: str, settings: CorpusParams, adapt: bool, style: str | None
) -> None:
    if len({model.task for model in models.values()}) > 1:
        raise NextwordError("the models are for different tasks: evaluate each alone")
    languages = {name: model for name, model in models.items() if isinstance(model, Model)}
    others = {name: model for name, model in models.items() if not isinstance(model, Model)}
    if adapt and others:
        raise NextwordError("only a language model can adapt: leave --adapt out")
    found = (
        _of_languages(languages, file, settings, adapt)
        if languages
        else _with_targets(others, file, settings)
    )
    metrics = list(dict.fromkeys(metric for each in found.values() for metric in each.metrics))
    if languages:  # perplexities mean the same only if the vocabularies do
        first, *rest = (model.vocabulary.words for model in models.values())
        metric = PERPLEXITY if all(each == first for each in rest) else BITS_PER_CHAR
    elif {SPAN_F1, MACRO_F1} <= set(metrics):
        raise NextwordError("only some of the models tag spans: evaluate each alone")
    else:
        metric = metrics[0]
    figures = [_figures(name, models[name.removesuffix(ADAPTED)], found[name]) for name in found]
    pairs = _pairs(metric, found)
    if metric == BITS_PER_CHAR:
        print("the vocabularies differ, so compare bits/char, not perplexity", file=sys.stderr)
    tables = [
        [_shown_figures(row, metrics) for row in figures],
        [_shown_pair(row, metric) for row in pairs],
    ]
    print_records_or_tables(figures + pairs, tables, style)


def _of_languages(
    models: dict[str, Model], file: str, settings: CorpusParams, adapt: bool
) -> dict[str, Evaluation]:
    if settings.target is not None:
        raise NextwordError("a language model predicts its own text: leave --target out")
    rules = list(dict.fromkeys(model.vocabulary.rules for model in models.values()))
    if settings.condition is not None and not any(each.conditions for each in models.values()):
        raise NextwordError("--condition-column needs a model that was given labels in training")
    verse = any(each.collapse_spaces == "lines" for each in rules)
    texts = _read(file, settings.model_copy(update={"stanzas": verse}), rules)
    for other in rules[1:]:
        reason = difference_of_rules(rules[0].model_dump(), other.model_dump())
        if reason and not texts[other]["text"].equals(texts[rules[0]]["text"]):
            raise NextwordError(f"the models cannot be compared, as {reason}: evaluate each alone")
    in_blocks = any(each.stream for each in rules)
    found = {}
    for name, model in models.items():
        table = texts[model.rules]
        if settings.condition is not None:
            table = with_known_conditions(table, model.conditions)
        found[name] = model.measure(table, in_blocks)
        if adapt and (model.ensemble.predictor or len(models) == 1):
            found[name + ADAPTED] = model.measure(table, in_blocks, adapt)
    return found


def _with_targets(
    models: Mapping[str, Labeller | Translator], file: str, settings: CorpusParams
) -> dict[str, Evaluation]:
    first, *others = models.values()
    rules = first.rules
    if settings.pattern or settings.sentences or settings.condition is not None:
        raise NextwordError("--pattern, --sentences and conditions are for language models")
    if any(difference_of_rules(each.rules.model_dump(), rules.model_dump()) for each in others):
        raise NextwordError("the models have different rules under normalize: evaluate each alone")
    if _is_own_split(path := Path(file), [rules]):
        table = read_table(path.parent, path.stem)
    else:
        with opened(file, settings, first.task) as corpus:
            table = (reader := LabelledReader(first.task, corpus, rules)).read(corpus.sources)
        if left_out := reader.tally["read"] - len(table):
            print(
                f"left out {left_out:,} rows with no text or no target, or too long",
                file=sys.stderr,
            )
    return {name: model.measure(table) for name, model in models.items()}


def _is_own_split(path: Path, rules: list[NormalizeParams]) -> bool:
    """To normalise one of the pipeline's splits again could change it."""
    if (
        path.name not in (f"{split}.parquet" for split in SPLITS)
        or not path.with_name(RULES).exists()
    ):
        return False
    own = read_rules(path.parent).model_dump()
    return not any(difference_of_rules(own, each.model_dump()) for each in rules)


def _read(
    file: str, settings: CorpusParams, rules: list[NormalizeParams]
) -> dict[NormalizeParams, pa.Table]:
    if _is_own_split(path := Path(file), rules):
        return dict.fromkeys(rules, read_table(path.parent, path.stem))
    with opened(file, settings) as corpus:

        def rows() -> Iterable[tuple[str | None, str | None]]:
            if settings.condition is None:
                return zip(corpus.texts(corpus.sources), repeat(None))
            return corpus.with_conditions(corpus.sources)

        return {each: normalized(rows(), each, settings.sentences) for each in rules}


def _figures(name: str, model: ModelAtWork, evaluation: Evaluation) -> Row:
    row: Row = {
        "model": name,
        "unit": model.vocabulary.unit if model.task in ("language", "tag") else "text",
        "targets": evaluation.size,
    }
    for metric, interval in zip(evaluation.metrics, intervals(evaluation).values(), strict=True):
        row |= _with_bounds(metric.key, interval, metric.digits)
    return row


def _pairs(metric: Metric, found: dict[str, Evaluation]) -> list[Row]:
    paired = Bootstrap.of(metric, {name: each.sums for name, each in found.items()})
    rows = []
    for better, worse in combinations(paired.order, 2):
        gain = paired.gain(better, worse)
        named = {"better": better, "worse": worse, "metric": metric.key}
        rows.append(named | _with_bounds("gain", gain, 5) | {"holds": paired.beats(better, worse)})
    return rows


def _with_bounds(name: str, interval: Interval, digits: int) -> Row:
    values = {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}
    return {key: round(v, digits) if math.isfinite(v) else None for key, v in values.items()}


def _shown_figures(row: Row, metrics: list[Metric]) -> dict[str, str]:
    shown = {"Model": row["model"], "Targets": f"{row['targets']:,} {row['unit']}s"}
    return shown | {m.heading: _span(row, m.key, m.style) for m in metrics}


def _shown_pair(row: Row, metric: Metric) -> dict[str, str]:
    direction = "Higher" if metric.higher_is_better else "Lower"
    return {
        "Pair": f"{row['better']} against {row['worse']}",
        f"{direction} {metric.title} by": _span(
            row, "gain", ".1%" if metric.perfect == 1 else metric.style
        ),
        "Holds": "yes" if row["holds"] else "no",
    }


def _span(row: Row, name: str, style: str) -> str:
    value, low, high = (row.get(name + part) for part in ("", "_low", "_high"))
    bounds = "" if None in (low, high) else f" ({low:{style}} to {high:{style}})"
    return "–" if value is None else f"{value:{style}}{bounds}"
