"""How a model's pieces make words. Each array has an item for each id."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nextword.corpus.text.codec import END, UNKNOWN
from nextword.corpus.text.letters import UNSPACED, is_in_word, is_letter
from nextword.corpus.text.subwords import spell
from nextword.tokens.score import Flags
from nextword.tokens.texts import Integers


@dataclass(frozen=True)
class Pieces:
    spellings: list[bytes]
    starts: Flags  # it opens a word: with white space or, in a script without spaces, always
    spaced: Flags  # it opens with a space
    blank: Flags  # it is all white space, which belongs to the next word
    joins: Flags  # after a letter, it makes a longer word
    lettered: Flags  # it opens with a whole letter
    wordlike: Flags  # it has no punctuation but apostrophes
    alphabetical: list[int]

    @classmethod
    def of(cls, tokens: list[str]) -> Pieces:
        spellings = [b""] * UNKNOWN + list(map(spell, tokens[UNKNOWN:]))
        texts = list(map(_stand_in, spellings))
        flags = (
            [text[:1].isspace() or bool(UNSPACED.match(text)) for text in texts],
            [text[:1] == " " for text in texts],
            [text.isspace() for text in texts],
            [is_in_word(text[:1]) for text in texts],
            [is_letter(each.decode(errors="ignore")[:1]) for each in spellings],
            [bool(text) and all(map(_is_wordlike, text.removeprefix(" "))) for text in texts],
        )
        starts, spaced, blank, joins, lettered, wordlike = map(np.array, flags)
        starts[END] = True
        order = sorted(range(len(tokens)), key=spellings.__getitem__)
        return cls(spellings, starts, spaced, blank, joins, lettered, wordlike, order)

    @cached_property
    def by_spelling(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for id, spelling in enumerate(self.spellings):
            found.setdefault(spelling, []).append(id)
        return found

    def begin_words(self, before: Integers, ids: Integers) -> Flags:
        """Whether each of `ids` is the first of a word, or is the end of a text."""
        begins: Flags = (self.starts[ids] & ~self.blank[before]) | (before <= END)
        return begins

    def words(self, ids: Integers, firsts: Integers) -> list[str]:
        """The text from each of the places `firsts` to the next."""
        parts = list(map(self.spellings.__getitem__, ids.tolist()))
        edges = pairwise([*firsts.tolist(), len(parts)])
        return [b"".join(parts[a:b]).decode(errors="ignore").strip() for a, b in edges]

    def beginning_with(self, prefix: bytes) -> list[int]:
        return self.alphabetical[with_prefix(prefix, self.alphabetical, self.spellings)]


def with_prefix[Text: (str, bytes)](
    prefix: Text, alphabetical: list[int] | Integers, spellings: list[Text]
) -> slice:
    """The stretch of the ids, in `alphabetical` order, whose spellings begin so."""

    def opening(id: int) -> Text:
        return spellings[id][: len(prefix)]

    return slice(*(edge(alphabetical, prefix, key=opening) for edge in (bisect_left, bisect_right)))


def _stand_in(spelling: bytes) -> str:
    """A lone byte of a longer character is judged by the characters that it opens or goes on."""
    if len(spelling) != 1 or spelling.isascii():
        return spelling.decode()
    if 0xE3 <= spelling[0] <= 0xE9:
        return "字"
    return "†" if spelling[0] in (0xC2, 0xE2) or spelling[0] >= 0xEE else "é"


def _is_wordlike(character: str) -> bool:
    return is_in_word(character) or bool(UNSPACED.match(character))
