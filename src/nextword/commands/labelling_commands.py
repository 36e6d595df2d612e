"""`classify`, `tag` and `embed`: from a file's texts, a batch at a time, to their answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from rich.text import Text

from nextword.commands.given_file import opened, rows_to_score
from nextword.commands.printing import beside, output, plain, print_rows
from nextword.corpus.cleaning import batches
from nextword.corpus.readers.choice import READERS
from nextword.corpus.readers.conll import UNIVERSAL, Sentence
from nextword.corpus.readers.recognition import ENDINGS, is_word_a_line
from nextword.corpus.readers.tagged import has_word_lists, read_tokenized
from nextword.corpus.sources import Source
from nextword.corpus.unpacking import PACKED
from nextword.inference.labellers_at_work import Classified, Tagged
from nextword.inference.scored import BATCH_CHARACTERS
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams

UPOS = set("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())
COLOURS = "cyan green yellow magenta blue red".split()

# A text, as it was written or as its words; and its table's other columns, or its CoNLL lines.
Given = tuple[str | list[str], Sentence | dict[str, Any] | None]


def classify_file(
    model: Any, file: str, settings: CorpusParams, style: str | None, top: int
) -> None:
    classify = model.classify_batch
    with rows_to_score(file, settings) as some, output(style) as console:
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
    record = found.record(top or None)
    if columns:
        shares = record.pop("probabilities")
        record |= {f"p_{name}": shares.get(name) for name in columns}
    return record


def _classified_line(found: Classified) -> Text:
    share = "" if found.probability is None else f"{found.probability:.1%}"
    return Text.assemble(
        f"{share:>6} ", (f"{plain(found.label or '–'):<12}", "cyan"), " ", plain(found.text)
    )


def tag_file(model: Any, file: str, settings: CorpusParams, style: str | None) -> None:
    tag, some = model.tag_batch, _to_tag(file, settings)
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


def _to_tag(file: str, settings: CorpusParams) -> Iterator[Sequence[Given]]:
    """Words that come as words are tagged as they are. Anything else is read as `score` does."""
    endings = [each.lower() for each in Path(file).suffixes]
    named = ENDINGS.get(next((e for e in endings[::-1] if e not in PACKED), ""), "auto")
    promised = named if settings.format == "auto" else settings.format
    if promised in ("conll", "json", "parquet", "arrow") or _may_be_conll(
        Path(file), promised, settings
    ):
        with opened(file, settings, "tag") as corpus:
            pairs = corpus.readers.items()
            if all(r is READERS["conll"] or has_word_lists(s, r, settings) for s, r in pairs):
                read = (each for s, r in pairs for each in read_tokenized(s, r, settings, False))
                rows: Iterator[Given] = ((each.words, each.origin) for each in read)
            else:
                rows = ((text or "", others) for text, others in corpus.records())
            yield from batches(rows, BATCH_CHARACTERS, lambda row: "".join(row[0]))
        return
    with rows_to_score(file, settings) as some:
        for number, batch in enumerate(some):
            texts = [(text or "", others) for text, others in batch]
            if (
                file == "-"
                and not number
                and promised == "auto"
                and is_word_a_line([t for t, _ in texts])
            ):
                raise NextwordError("standard input looks like CoNLL: add --read-as conll, or text")
            yield texts


def _may_be_conll(path: Path, promised: str, settings: CorpusParams) -> bool:
    """A packed file or a folder is judged once it is open."""
    if promised not in ("auto", "table") or settings.format != "auto":
        return False
    if path.is_dir() or path.suffix.lower() in PACKED:
        return True
    source = Source(str(path), PurePosixPath(path.name), path)
    with suppress(NextwordError):  # it is said again, in the command's own terms
        return path.is_file() and is_word_a_line(source.head(settings.encoding))
    return False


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
                cells[-1] = f"{row[-1]}|Tag={tag}".removeprefix("_|")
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
