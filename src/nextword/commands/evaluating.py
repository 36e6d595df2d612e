"""`nextword evaluate`: some models' held-out figures on a file, and their paired comparison."""

import math
import sys
from itertools import combinations
from pathlib import Path
from typing import Any

from nextword.commands.comparable import difference_of_rules
from nextword.commands.given_file import opened
from nextword.commands.printing import print_records_or_tables
from nextword.corpus.normalized import RULES, SPLITS, read_rules, read_split
from nextword.evaluation.bootstrap import Bootstrap, Interval
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import BITS_PER_CHAR, METRICS, PERPLEXITY
from nextword.inference.api import Model, load
from nextword.inference.measuring import intervals, measure, normalized
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams, NormalizeParams

Row = dict[str, Any]


def evaluate_models(
    folders: list[str], file: str, settings: CorpusParams, device: str, style: str | None
) -> None:
    models = {folder: load(folder, device) for folder in folders}
    rules = list(dict.fromkeys(model.vocabulary.rules for model in models.values()))
    verse = any(each.collapse_spaces == "lines" for each in rules)
    texts = _read(file, settings.model_copy(update={"stanzas": verse}), rules)
    for other in rules[1:]:
        reason = difference_of_rules(rules[0].model_dump(), other.model_dump())
        if reason and texts[other] != texts[rules[0]]:
            raise NextwordError(f"the models cannot be compared, as {reason}: evaluate each alone")
    in_blocks = any(each.stream for each in rules)
    found = {
        name: measure(model.ensemble, model.vocabulary, texts[model.vocabulary.rules], in_blocks)
        for name, model in models.items()
    }
    figures = [_figures(name, models[name], found[name]) for name in found]
    pairs = _pairs(models, found)
    if any(pair["metric"] != PERPLEXITY.name for pair in pairs):
        print("the vocabularies differ, so compare bits/char, not perplexity", file=sys.stderr)
    tables = [list(map(_shown_figures, figures)), list(map(_shown_pair, pairs))]
    print_records_or_tables(figures + pairs, tables, style)


def _read(
    file: str, settings: CorpusParams, rules: list[NormalizeParams]
) -> dict[NormalizeParams, list[list[str]]]:
    path = Path(file)
    if path.name in (f"{split}.parquet" for split in SPLITS) and path.with_name(RULES).exists():
        own = read_rules(path.parent).model_dump()
        if not any(difference_of_rules(own, each.model_dump()) for each in rules):
            # The pipeline's own split: to normalise it again could change it.
            texts = [batch.to_pylist() for batch in read_split(path.parent, path.stem)]
            return {each: texts.copy() for each in rules}
    with opened(file, settings) as corpus:
        return {
            each: normalized(corpus.texts(corpus.sources), each, settings.sentences)
            for each in rules
        }


def _figures(name: str, model: Model, evaluation: Evaluation) -> Row:
    row: Row = {
        "model": name,
        "unit": model.vocabulary.unit,
        "targets": evaluation.total("targets"),
    }
    for metric, interval in intervals(evaluation).items():
        row |= _with_bounds(metric, interval, METRICS[metric].digits)
    return row


def _pairs(models: dict[str, Model], found: dict[str, Evaluation]) -> list[Row]:
    """Perplexities mean the same only if the vocabularies do."""
    first, *others = (model.vocabulary.words for model in models.values())
    metric = PERPLEXITY if all(each == first for each in others) else BITS_PER_CHAR
    paired = Bootstrap.of(metric, {name: each.sums for name, each in found.items()})
    rows = []
    for better, worse in combinations(paired.order, 2):
        gain = paired.gain(better, worse)
        named = {"better": better, "worse": worse, "metric": metric.name}
        rows.append(named | _with_bounds("gain", gain, 5) | {"holds": paired.beats(better, worse)})
    return rows


def _with_bounds(name: str, interval: Interval, digits: int) -> Row:
    values = {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}
    return {key: round(v, digits) if math.isfinite(v) else None for key, v in values.items()}


def _shown_figures(row: Row) -> dict[str, str]:
    shown = {"Model": row["model"], "Targets": f"{row['targets']:,} {row['unit']}s"}
    return shown | {m.title.capitalize(): _span(row, m.name, m.style) for m in METRICS.values()}


def _shown_pair(row: Row) -> dict[str, str]:
    return {
        "Pair": f"{row['better']} against {row['worse']}",
        f"Lower {METRICS[row['metric']].title} by": _span(row, "gain", ".1%"),
        "Holds": "yes" if row["holds"] else "no",
    }


def _span(row: Row, name: str, style: str) -> str:
    value, low, high = (row.get(name + part) for part in ("", "_low", "_high"))
    bounds = "" if None in (low, high) else f" ({low:{style}} to {high:{style}})"
    return "–" if value is None else f"{value:{style}}{bounds}"
