"""`nextword classify`: a label for each text of a file, a batch at a time."""

from itertools import chain
from typing import Any

from rich.text import Text

from nextword.commands.given_file import rows_to_score
from nextword.commands.printing import beside, output, plain, print_rows
from nextword.inference.labellers_at_work import Classified
from nextword.project.params import CorpusParams


def classify_file(
    model: Any, file: str, settings: CorpusParams, style: str | None, top: int, whole_files: bool
) -> None:
    classify = model.classify_batch
    with rows_to_score(file, settings, whole_files=whole_files) as some, output(style) as console:
        answered = (
            zip(classify([text or "" for text, _ in rows]), rows, strict=True) for rows in some
        )
        if console:
            for each, (_, others) in chain.from_iterable(answered):
                console.print(_classified_line(each).append(beside(others), "dim"))
            return
        labels = model.labels if style == "tsv" else None
        print_rows(([(_record(e, top, labels), row[1]) for e, row in b] for b in answered), style)


def _record(found: Classified, top: int, columns: tuple[str, ...] | None) -> dict[str, Any]:
    """In TSV each class has a column."""
    record = found.record(None if columns else top or None)
    if columns:
        shares = record.pop("probabilities")
        record |= {f"p_{name}": shares.get(name) for name in columns}
    return record


def _classified_line(found: Classified) -> Text:
    share = "" if found.probability is None else f"{found.probability:.1%}"
    return Text.assemble(
        f"{share:>6} ", (f"{plain(found.label or '–'):<12}", "cyan"), " ", plain(found.text)
    )
