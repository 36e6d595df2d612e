"""Tables in Markdown, aligned in the source as well so that they read well in a terminal."""

import re

# Whatever Markdown or HTML could take for markup, a link or the edge of a cell.
MARKUP = re.compile(
    r"[\\`*\[\]<>&|~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE
)


def literal(text: str) -> str:
    return MARKUP.sub(lambda match: "\\" + match[0], " ".join(text.split()))


def markdown_table(rows: list[dict[str, str]]) -> str:
    cells = [list(map(literal, row)) for row in (rows[0], *(row.values() for row in rows))]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (w - 1) + (":" if n else "-") for n, w in enumerate(widths)])
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
