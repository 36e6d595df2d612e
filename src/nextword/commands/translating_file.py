"""`nextword translate`: a translation for each text of a file, a batch at a time."""

from typing import Any

from nextword.commands.given_file import rows_to_score
from nextword.commands.printing import output, plain, print_rows
from nextword.corpus.pairs import LONGEST_SOURCE
from nextword.project.params import CorpusParams


def translate_file(model: Any, file: str, settings: CorpusParams, style: str, beams: int) -> None:
    translate = model.translate_batch
    with rows_to_score(file, settings, LONGEST_SOURCE) as some, output(style):
        answered = (
            zip(translate([text or "" for text, _ in rows], beams), rows, strict=True)
            for rows in some
        )
        if style != "text":
            print_rows(([(e.record(), row[1]) for e, row in batch] for batch in answered), style)
            return
        for batch in answered:  # a line out for each line in, so that files stay parallel
            print(
                *(plain(each.translation) + "\n" for each, _ in batch), sep="", end="", flush=True
            )
