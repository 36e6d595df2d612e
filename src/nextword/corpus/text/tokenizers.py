"""From a normalised text to the model's words, and back."""

from collections.abc import Callable
from functools import cache

from nextword.corpus.text.rules import normalize, split_at_markers
from nextword.corpus.text.spacing import attaches, opens, rejoin
from nextword.corpus.text.subwords import Subwords, join
from nextword.project.params import NormalizeParams


def tokenize(text: str, rules: NormalizeParams, subwords: Subwords | None = None) -> list[str]:
    if subwords:
        return subwords.split(text)
    if rules.tokenizer == "whitespace":
        return text.split()
    split = list if rules.tokenizer == "characters" else _nltk_words
    parts = enumerate(split_at_markers(text, rules))
    return [word for place, part in parts for word in ([part] if place % 2 else split(part))]


def tokenize_part(text: str, rules: NormalizeParams) -> list[str]:
    """The words of a prompt, not yet normalised, as they would be in the middle of a text.

    A word after it keeps the stop in `Mr.` from ending the text, and shows a model of characters
    the space at its edge.
    """
    if rules.tokenizer == "whitespace":
        return tokenize(normalize(text, rules), rules)
    before, after = "", " X"
    if rules.tokenizer == "characters":
        first_word = text.partition(" ")[0]
        goes_on = first_word.startswith("'") or not any(map(str.isalnum, first_word))
        before, after = "X" * goes_on, "X" * (not text[-1:].isalnum())
    words = tokenize(normalize(before + text + after, rules), rules)
    if after and words[-1] not in ("X", "x"):  # it has become the end of a link
        after = ""
    return words[len(before) : -1 if after else None]


def part_as_pieces(text: str, rules: NormalizeParams, subwords: Subwords, before: str) -> list[str]:
    """Like `tokenize_part`. Spaces at its edges belong to the words beyond; line breaks stay.

    `before` is the end of what has been read of the text.
    """
    inner, edges = normalize(text, rules).strip(), text.strip(" ")
    if rules.collapse_spaces is not True:
        first, last = bool(before) and edges[:1] == "\n", bool(inner) and edges[-1:] == "\n"
        inner = "\n" * first + inner + "\n" * last
    spaced = not (opens(before) or (before and attaches(inner))) or (
        text[:1] == " " and inner[:1] != "\n"
    )
    return subwords.split(inner, spaced)[: -1 if inner.endswith("\n") else None]


def detokenize(tokens: list[str], rules: NormalizeParams) -> str:
    joins = {"whitespace": " ".join, "nltk": rejoin, "subwords": join, "characters": "".join}
    return joins[rules.tokenizer](tokens)


@cache
def sentence_splitter() -> Callable[[str], list[str]]:
    """NLTK's Punkt, given common English abbreviations in place of a downloaded model."""
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    known = PunktParameters()
    abbreviations = "mr mrs ms dr prof st jr sr gen gov sen rep vs e.g i.e u.s u.k a.m p.m inc"
    known.abbrev_types = set(abbreviations.split())
    split: Callable[[str], list[str]] = PunktSentenceTokenizer(known).tokenize
    return split


def _nltk_words(text: str) -> list[str]:
    from nltk.tokenize import NLTKWordTokenizer

    words = NLTKWordTokenizer().tokenize
    return [word for sentence in sentence_splitter()(text) for word in words(sentence)]
