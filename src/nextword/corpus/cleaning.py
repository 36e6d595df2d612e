"""One batch of records to normalised texts, with a count of what became of them."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, compress
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nextword.corpus.conditions import without_details
from nextword.corpus.normalized import CONDITION, Example
from nextword.corpus.text.letters import CHINESE_JAPANESE, SOUTH_EAST_ASIAN
from nextword.corpus.text.markup import strip_html
from nextword.corpus.text.placeholders import hide_details
from nextword.corpus.text.rules import normalize, split_at_markers
from nextword.corpus.text.tokenizers import sentence_splitter
from nextword.project.params import NormalizeParams

BATCH_CHARACTERS = 2_000_000
EXAMPLES = 5
LONG_TEXT = 10_000  # characters
PIECE = 1_000
# Runs too long to be one word.
UNSPACED = re.compile(f"[{CHINESE_JAPANESE}]{{5,}}|[{SOUTH_EAST_ASIAN}]{{12,}}")
EASTERN_FULL_STOP = re.compile("(?<=[\u3002\uff01\uff1f\u0964\u061f])(?![\u300d\u201d])")

Records = list[str | None]


@dataclass(frozen=True)
class Cleaned:
    texts: pa.StringArray
    hashes: NDArray[np.uint64]
    tally: Counter[str]
    examples: list[Example]
    origins: NDArray[np.int64]  # the record that each text came from
    conditions: pa.StringArray | None = None  # each text's label, if it is to be given one

    @property
    def table(self) -> pa.Table:
        labels = {} if self.conditions is None else {CONDITION: self.conditions}
        return pa.table({"text": self.texts, **labels})


def batches[Item](
    items: Iterable[Item],
    characters: int | None = None,
    text_of: Callable[[Any], str | None] = lambda text: text,
) -> Iterator[list[Item]]:
    """Batches of a set size, so that memory does not depend on the texts' lengths."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(text_of(item) or "") + 20  # an empty text takes room too
        if size >= (characters or BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def clean(records: Records, rules: NormalizeParams, sentences: bool, cut: bool) -> Cleaned:
    origins = np.flatnonzero([record is not None for record in records])
    texts = [record for record in records if record is not None]
    tally = Counter(read=len(records), missing=len(records) - len(texts))

    def in_parts(parts: list[list[str]]) -> tuple[list[str], NDArray[np.int64]]:
        return list(chain.from_iterable(parts)), origins.repeat(list(map(len, parts)))

    if sentences and texts:
        texts, origins = in_parts([_sentences(text, rules) for text in texts])
    examples = _examples(texts, rules)
    texts = [normalize(text, rules) for text in texts]
    if cut and max(map(len, texts), default=0) > LONG_TEXT:
        texts, origins = in_parts([list(pieces(text)) for text in texts])
    tally["parts"] = len(texts) + tally["missing"]
    if rules.drop_empty:
        kept = np.array(list(map(bool, map(str.strip, texts))), bool)
        texts, origins, tally["empty"] = (
            list(compress(texts, kept)),
            origins[kept],
            int((~kept).sum()),
        )
    sample = " ".join(text[:LONG_TEXT] for text in texts[:: 1 + len(texts) // 200])
    tally["sampled"], tally["unspaced"] = len(sample), sum(map(len, UNSPACED.findall(sample)))
    hashes = text_hashes([_as_among_words(text, rules) if "<" in text else text for text in texts])
    return Cleaned(pa.array(texts, pa.string()), hashes, tally, examples, origins)


def clean_labelled(
    rows: list[tuple[str | None, str | None]], rules: NormalizeParams, sentences: bool, cut: bool
) -> Cleaned:
    """Each part of a text keeps the text's label."""
    cleaned = clean([text for text, _ in rows], rules, sentences, cut)
    hide = cache(without_details) if rules.placeholders else lambda label: label
    labels = pa.array([hide(label) for _, label in rows], pa.string())
    return replace(cleaned, conditions=labels.take(cleaned.origins))


def _as_among_words(text: str, rules: NormalizeParams) -> str:
    """With spaces round each placeholder, so that a text's split is the same for any tokeniser."""
    if rules.tokenizer not in ("subwords", "characters"):
        return text
    return " ".join(filter(None, (part.strip(" ") for part in split_at_markers(text, rules))))


def text_hashes(texts: list[str]) -> NDArray[np.uint64]:
    digests = [hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts]
    return np.frombuffer(b"".join(digests), "<u8")


def pieces(text: str) -> Iterator[str]:
    """Cut a very long text at spaces, so that a book on one line can be split at all."""
    start = 0
    while len(text) > LONG_TEXT and len(text) - start > PIECE:
        space = text.rfind(" ", start + 1, start + PIECE + 1)
        yield text[start : space if space > 0 else start + PIECE]
        start = space + 1 if space > 0 else start + PIECE
    if start == 0 or start < len(text):
        yield text[start:]


def _examples(texts: list[str], rules: NormalizeParams) -> list[Example]:
    """The report may go to a server, so what the rules hide is hidden in the original too."""
    some = [text[:LONG_TEXT] for text in texts[:1000] if text.strip()]
    return [
        Example(
            original=opening(hide_details(text) if rules.placeholders else text),
            normalized=opening(normalize(text, rules)),
        )
        for text in some[:: ceil(len(some) / EXAMPLES) or 1]
    ]


def opening(text: str) -> str:
    return text if len(text) <= 240 else text[:240].rsplit(" ", 1)[0] + " …"


def _sentences(text: str, rules: NormalizeParams) -> list[str]:
    parts = EASTERN_FULL_STOP.split(strip_html(text) if rules.strip_html else text)
    return [sentence for part in parts for sentence in sentence_splitter()(part)] or [""]
