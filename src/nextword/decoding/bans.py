"""Words and phrases that a model is never to suggest or write, whatever its tokens are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from nextword.corpus.text.letters import units
from nextword.corpus.text.rules import normalize
from nextword.project.errors import NextwordError
from nextword.project.params import NormalizeParams
from nextword.tokens.vocabulary import check_text


@dataclass(frozen=True)
class Bans:
    """They match whole words in any case, so `darn` bans `Darn!` and `darn's` but not `darning`."""

    phrases: frozenset[tuple[str, ...]]
    lengths: frozenset[int]
    reach: int  # tokens that are sure to hold the longest, and the word before it

    def __bool__(self) -> bool:
        return bool(self.phrases)

    @cached_property
    def last_words(self) -> frozenset[str]:
        return frozenset(phrase[-1] for phrase in self.phrases)

    def ends(self, text: str) -> list[int]:
        """Where in the text each banned phrase ends."""
        found = units(text)
        words = [word for word, _ in found]
        return [
            end
            for stop, (_, end) in enumerate(found, 1)
            if any(tuple(words[max(0, stop - n) : stop]) in self.phrases for n in self.lengths)
        ]


def bans_of(banned: Sequence[str], rules: NormalizeParams) -> Bans:
    if isinstance(banned, str):
        raise NextwordError(f"banned should be a list of words, such as [{banned!r:.60}]")
    return _bans_of(tuple(banned), rules)


@lru_cache(8)
def _bans_of(banned: tuple[str, ...], rules: NormalizeParams) -> Bans:
    # As it is typed, and as the model would write it.
    forms = {form for each in banned for form in (check_text(each), normalize(each, rules))}
    phrases = frozenset(tuple(word for word, _ in units(form)) for form in forms) - {()}
    longest = max((len(form.encode()) + len(form.split()) for form in forms), default=0)
    return Bans(phrases, frozenset(map(len, phrases)), longest + 3)
