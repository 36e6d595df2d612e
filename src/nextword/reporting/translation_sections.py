"""What the report adds for a translator: quality by length, its attention, and what it wrote."""

from functools import partial
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from nextword.analysis.findings import AttentionMap
from nextword.corpus.cleaning import opening
from nextword.corpus.normalized import read_table
from nextword.evaluation.metrics import Metric
from nextword.evaluation.translations import evaluate_translations
from nextword.project.formats import read_record
from nextword.project.layout import NORMALIZED, outputs_of
from nextword.reporting.charts import Charts, new_chart, new_figure
from nextword.reporting.evidence import Evidence
from nextword.reporting.results import Result
from nextword.reporting.sections import Sections
from nextword.reporting.tables import Table
from nextword.tokens.vocabulary import Vocabulary

GROUPS, FEWEST_TEXTS = 5, 20  # of source lengths, and in each
SHOWN = 8

# A range of lengths, its number of texts, and each model's figure.
Group = tuple[str, int, dict[str, float]]


def translation_sections(charts: Charts, evidence: Evidence, vocabulary: Vocabulary) -> Sections:
    results, metric = charts.results, evidence.tested.metric
    unit, groups = _by_length(results.all, metric)
    by_length = partial(_length_chart, charts, groups, metric.title, unit)
    ranked = sorted(results.networks, key=lambda result: evidence.order.index(result.name))
    maps = ((r.name, read_record(outputs_of(r.name).analysis, AttentionMap)) for r in ranked)
    attending, found = next(((name, each) for name, each in maps if each.weights), ("", None))
    table = [
        {f"Source {unit}": span, "Test texts": f"{texts:,}"}
        | {f"{metric.title} of {name}": f"{value:.1f}" for name, value in figures.items()}
        for span, texts, figures in groups
    ]
    values = {
        "by_epoch": charts.by_epoch(metric, new_figure()),
        "by_length": by_length(new_figure()),
        "lengths": table,
        "attending": attending,
        "attention": _attention_chart(found) if found else None,
        "outputs": _side_by_side(results.all),
    }
    return Sections("translation.html", values, table, by_length, [_if_unchanged(vocabulary)])


def _if_unchanged(vocabulary: Vocabulary) -> str:
    """To correct or normalise a text, that may be hard to beat."""
    test = read_table(NORMALIZED, "test")
    found = evaluate_translations(vocabulary, test, test["text"].to_pylist(), None)
    metric = found.metrics[0]
    return (
        f"To leave every test text as it is would give a {metric.title} of {found.main:.1f}, "
        f"with {found.figures['accuracy']:.1%} exact."
    )


def _by_length(results: list[Result], metric: Metric) -> tuple[str, list[Group]]:
    """In groups of about as many test texts. Lone words go by their characters."""
    texts = read_table(NORMALIZED, "test")["text"].to_pylist()
    unit, lengths = "words", np.array([len(text.split()) for text in texts])
    if np.median(lengths) < 3:
        unit, lengths = "characters", np.array(list(map(len, texts)))
    count = np.clip(len(texts) // FEWEST_TEXTS, 1, GROUPS)
    edges = np.unique(np.quantile(lengths, np.arange(count) / count, method="lower"))
    groups = []
    for low, high in pairwise([*edges.tolist(), int(lengths.max()) + 1]):
        among = (lengths >= low) & (lengths < high)
        figures = {
            each.name: metric.of({k: v[among] for k, v in each.test.sums.items()})
            for each in results
        }
        groups.append((f"{low}–{high - 1}" if high - 1 > low else str(low), among.sum(), figures))
    return unit, groups


def _length_chart(
    charts: Charts, groups: list[Group], metric: str, unit: str, figure: Figure, place: int = 111
) -> Figure:
    axes = new_chart(figure, f"Test {metric} by the source's length", place, xlabel=unit)
    spans = [span for span, _, _ in groups]
    for name in charts.styles:
        charts.line(axes, name, spans, [figures[name] for *_, figures in groups], markers=True)
    axes.set_ylim(bottom=0)
    charts.legend(figure, axes)
    return figure


def _attention_chart(found: AttentionMap) -> Figure:
    figure = new_figure((2 + 0.26 * len(found.source), 1.8 + 0.24 * len(found.written)))
    axes = figure.add_subplot(xlabel="read", ylabel="written")
    axes.pcolormesh(found.weights, cmap="Blues", vmin=0, ec="#eee", lw=0.2)
    for axis, tokens, turn in ((axes.xaxis, found.source, 90), (axes.yaxis, found.written, 0)):
        shown = [token.strip()[:24] or "␣" for token in tokens]
        axis.set_ticks(np.arange(len(shown)) + 0.5, shown, rotation=turn, size=9, parse_math=False)
    axes.tick_params(length=0)
    axes.invert_yaxis()
    return figure


def _side_by_side(results: list[Result]) -> list[Table]:
    """From all over the validation split, so that acting on them leaves the test split fair."""
    valid = read_table(NORMALIZED, "valid")
    guesses = [(each.name, each.valid.answers["guess"]) for each in results if each.valid.answers]
    columns = [("source", valid["text"]), ("target", valid["target"]), *guesses]
    return [
        [{"": name, "Text": opening(column[row].as_py())} for name, column in columns]
        for row in range(len(valid))[:: max(1, len(valid) // SHOWN)][:SHOWN]
    ]
