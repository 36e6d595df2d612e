"""Where each of a model's words stands in the text as it was given.

HTML and placeholders replace whole stretches, so those edits are followed. The other rules only
change case, compose accents and drop punctuation. They leave the letters in order, to be matched.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from nextword.corpus.text.markup import strip_html
from nextword.corpus.text.placeholders import hide_details
from nextword.project.params import NormalizeParams

Span = tuple[int, int]

LETTER = re.compile(r"[^\W_]")
# What the rules, or NLTK, may turn into one another.
ALIKE = dict.fromkeys('‘’ʼ`´"', "'") | dict.fromkeys("−–", "-") | {"ς": "σ"}


def find_offsets(text: str, words: list[str], rules: NormalizeParams) -> list[Span]:
    """`text[start:end]` is the word as it was written."""
    trace = _Trace(len(text))
    if rules.strip_html:
        text = strip_html(text, rules.version > 1, trace.sub)
    if rules.placeholders:
        text = hide_details(text, trace.sub)
    folded, origins = _fold(text), trace.origins
    if not text.isascii():
        origins = [span for each, span in zip(text, origins, strict=True) for _ in _folded(each)]
    spans, place = [], 0
    for word in words:
        is_quote = rules.tokenizer == "nltk" and word in ("``", "''")
        start, place = _find(_fold('"' if is_quote else word), folded, place)
        if start < place:
            spans.append((origins[start][0], origins[place - 1][1]))
        else:  # a space that the rules put in
            spans.append((origins[place - 1][1] if place else 0,) * 2)
    return spans


def _find(word: str, text: str, place: int) -> Span:
    """The word's next place in the text, passing over punctuation but never over a letter."""
    first = LETTER.search(text, place)
    limit = first.start() if first else len(text)
    letter = LETTER.search(word)
    # A word's opening punctuation is the nearest to its first letter.
    whole = limit - letter.start() if letter else text.find(word, place, limit)
    if whole >= place and text.startswith(word, whole):
        return whole, whole + len(word)
    if not letter:
        return place, min(limit, place + 1)  # a space that stands for punctuation
    start = limit
    for character in word:
        following = LETTER.search(text, place)
        found = text.find(character, place, following.end() if following else len(text))
        if found >= 0:
            start, place = min(start, found), found + 1
    return start, place


class _Trace:
    """Makes the same edits as `re.sub`, and notes where each character came from."""

    def __init__(self, length: int) -> None:
        self.origins = list(zip(range(length), range(1, length + 1), strict=True))

    def sub(
        self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str], text: str
    ) -> str:
        old, done = self.origins, 0
        self.origins = []

        def replace(match: re.Match[str]) -> str:
            nonlocal done
            result = new if isinstance(new, str) else new(match)
            if result != match[0]:
                stretch = old[match.start()][0], old[match.end() - 1][1]
                self.origins += old[done : match.start()] + [stretch] * len(result)
                done = match.end()
            return result

        text = pattern.sub(replace, text)
        self.origins += old[done:]
        return text


def _fold(text: str) -> str:
    return "".join(map(_folded, text))


@cache
def _folded(character: str) -> str:
    parts = unicodedata.normalize("NFD", character.replace("İ", "i").lower())
    return "".join(" " if each.isspace() else ALIKE.get(each, each) for each in parts)
