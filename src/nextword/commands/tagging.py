"""`nextword tag`: a tag for each word of a file, a batch at a time."""

from itertools import chain
from typing import Any

from rich.text import Text

from nextword.commands.printing import beside, output, plain, print_rows
from nextword.commands.words_to_tag import texts_to_tag
from nextword.corpus.readers.conll import UNIVERSAL, Sentence
from nextword.inference.labellers_at_work import Tagged
from nextword.project.params import CorpusParams

UPOS = set("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())
COLOURS = "cyan green yellow magenta blue red".split()


def tag_file(model: Any, file: str, settings: CorpusParams, style: str | None) -> None:
    tag, some = model.tag_batch, texts_to_tag(file, settings)
    first = next(some, [])
    if style is None and first and isinstance(first[0][1], Sentence):
        style = "conll"
    answered = (
        list(zip(tag([text for text, _ in rows]), (origin for _, origin in rows), strict=True))
        for rows in chain([first], some)
    )
    with output(style) as console:
        if style == "conll":
            universal = set(model.labels) <= UPOS
            for batch in answered:
                print("".join(_as_conll(*each, universal) for each in batch), end="", flush=True)
        elif console:
            for each, origin in chain.from_iterable(answered):
                console.print(
                    _tagged_line(each, model.labels).append(beside(_columns(origin)), "dim")
                )
        else:
            rows = ([(e.record(), _columns(o)) for e, o in b if _is_text(e, o)] for b in answered)
            print_rows(rows, style)


def _is_text(found: Tagged, origin: object) -> bool:
    return bool(found.words) or not isinstance(origin, Sentence)


def _columns(origin: object) -> dict[str, Any] | None:
    return origin if isinstance(origin, dict) else None


def _as_conll(found: Tagged, origin: object, universal: bool) -> str:
    """The tag is one more column; in CoNLL-U, which has no room for one, it has a place."""
    if not isinstance(origin, Sentence):
        pairs = zip(found.words, found.tags, strict=True)
        return "".join(f"{plain(word)}\t{tag}\n" for word, tag in pairs) + "\n" * bool(found.words)
    lines = list(origin.lines)
    for (at, row), tag in zip(origin.rows.items(), found.tags, strict=True):
        cells = [*row, tag]
        if origin.numbered and len(row) == len(UNIVERSAL):
            cells = list(row)
            if universal:
                cells[UNIVERSAL.index("upos")] = tag
            else:
                others = [x for x in row[-1].split("|") if x.partition("=")[0] not in ("_", "Tag")]
                cells[-1] = "|".join([*others, f"Tag={tag}"])
        lines[at] = ("\t" if "\t" in lines[at] else " ").join(cells)
    return "\n".join(lines) + "\n\n"


def _tagged_line(found: Tagged, labels: tuple[str, ...]) -> Text:
    kinds = sorted({label[2:] for label in labels}) if found.has_spans else labels
    marked = [(each.start, each.end, each.kind) for each in found.spans]
    if not found.has_spans:
        marked = [(*span, tag) for span, tag in zip(found.offsets, found.tags, strict=True)]
    line, done = Text(), 0
    for start, end, kind in marked:
        colour, text = COLOURS[kinds.index(kind) % len(COLOURS)], plain(found.text[start:end])
        line.append(plain(found.text[done:start]) or " " * bool(done))
        line.append(plain(f"[{text} {kind}]" if found.has_spans else f"{text}/{kind}"), colour)
        done = end
    return line.append(plain(found.text[done:]))
