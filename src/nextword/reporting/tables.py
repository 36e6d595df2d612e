"""The comparison table and the samples side by side, in Markdown."""

import re

from nextword.reporting.results import Result

# Whatever Markdown or HTML could take for markup, a link or the edge of a cell.
MARKUP = re.compile(r"[\\`*_\[\]<>&|~#!$:@]|(?<=www)\.", re.IGNORECASE)


def comparison_table(results: list[Result]) -> str:
    rows = [
        {
            "Model": _literal(result.name),
            "Valid perplexity": f"{result.metrics['valid_perplexity']:.1f}",
            "Test perplexity": f"{result.metrics['test_perplexity']:.1f}",
            "Accuracy": f"{result.metrics['test_accuracy']:.1%}",
            "Bits/char": f"{result.metrics['test_bits_per_char']:.3f}",
            "Unknown": f"{result.metrics['test_unknown_rate']:.2%}",
            "Parameters": f"{result.training.parameters:,}",
            "Training": f"{result.training.seconds:.0f} s",
        }
        for result in results
    ]
    return _table(rows, numeric=True)


def samples_page(results: list[Result]) -> str:
    sections = ["# Samples\n"]
    for samples in zip(*(result.samples for result in results), strict=True):
        by_model = {_literal(r.name): s.labelled for r, s in zip(results, samples, strict=True)}
        rows = [
            {"": label} | {name: _literal(texts[label]) for name, texts in by_model.items()}
            for label in samples[0].labelled
        ]
        sections += [f"## {_literal(samples[0].title)}\n", _table(rows, numeric=False)]
    return "\n".join(sections)


def _literal(text: str) -> str:
    return MARKUP.sub(lambda match: "\\" + match[0], " ".join(text.split()))


def _table(rows: list[dict[str, str]], numeric: bool) -> str:
    """Numbers are aligned in the source as well, so that the table reads well in a terminal."""
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(3, *map(len, column)) if numeric else 3 for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + (":" if numeric and n else "-") for n, w in enumerate(widths)])
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
