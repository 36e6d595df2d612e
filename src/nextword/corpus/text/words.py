"""How a classifier or tagger sees a text: as words and marks, each known by its spelling."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import lru_cache

from nextword.corpus.text.letters import CHINESE_JAPANESE, SOUTH_EAST_ASIAN
from nextword.corpus.text.placeholders import ADDRESS_OR_LINK, LINK_SIGN, hide_details

# Not \w, which leaves out accents and vowel signs: anything but these, and white space.
MARKS = (
    r"!-/:-@\[-^`{-\xa9\xab-\xb4\xb6-\xb9\xbb-\xbf\xd7\xf7\u060c\u061b\u061f\u0964\u0965"
    r"\u2010-\u2bff\u3000-\u303f\ufe0f\uff01-\uff0f\uff1a-\uff20\U0001f000-\U0001faff"
)
LETTER = rf"[^\s{MARKS}{CHINESE_JAPANESE}{SOUTH_EAST_ASIAN}]"
# As treebanks do it: `do n't`, `it 's`, and 1,000.50 whole.
WORD = re.compile(
    rf"{LETTER}++(?!['’][tT]\b|[.,:]\d)|<(?:email|url|number|unk)>|\d+(?:[.,:]\d+)+"
    rf"|[nN]['’][tT]\b|{LETTER}+?(?=[nN]['’][tT]\b)|{LETTER}+"
    rf"|['’](?i:s|m|d|re|ve|ll)\b|\.{{2,}}|-{{2,}}|\S\ufe0f?"
)
JOINED = re.compile(rf"([@#]){LETTER}++|{LETTER}++(?:(-){LETTER}++)+")
MOST_JOINED = 7  # pieces that may be one known word, as in U.S.A.
LONGEST_LINK = 2000
KIND = "\t"  # parts a feature's kind from its letters
RUN = f"has{KIND}"
MOST_INNER = 14  # letters of a word in which runs are looked for
FEATURES = 9 + MOST_INNER * 2  # at most, for one word


def split_words(text: str) -> list[str]:
    return WORD.findall(text)


def words_to_tag(text: str, known: Container[str]) -> list[str]:
    """Stretches of the very text. What a corpus keeps whole, such as `Mr.`, is `known`."""
    found, runs = [], text.split()
    for number, run in enumerate(runs, 1):
        if run.isascii() and run.isalpha():
            found.append(run)
        elif number == len(runs) and run[-1] == "." and run.count(".") == 1:  # it ends the text
            found += [*_rejoined(_pieces(run[:-1]), known), "."]
        else:
            found += _rejoined(_pieces(run), known)
    return found


def offsets_of(words: list[str], text: str) -> list[tuple[int, int]]:
    """For words that the text has in this order, with only white space between them."""
    found, end = [], 0
    for word in words:
        start = text.index(word, end)
        found.append((start, end := start + len(word)))
    return found


def _pieces(run: str) -> list[str]:
    """An address or a link is one."""
    link = (
        ADDRESS_OR_LINK.search(run) if len(run) < LONGEST_LINK and LINK_SIGN.search(run) else None
    )
    if not link:
        return split_words(run)
    return [*split_words(run[: link.start()]), link[0], *_pieces(run[link.end() :])]


def _rejoined(pieces: list[str], known: Container[str]) -> Iterator[str]:
    first = 0
    while first < len(pieces):
        stop = min(len(pieces), first + MOST_JOINED)
        while stop > first + 1 and not _is_whole("".join(pieces[first:stop]), known):
            stop -= 1
        yield "".join(pieces[first:stop])
        first = stop


def _is_whole(word: str, known: Container[str]) -> bool:
    return form_of(word) in known or joining_mark(word) in known


def joining_mark(word: str) -> str:
    """That of an @name, a #topic or a hyphen-ated word, which some corpora part and some do not."""
    found = JOINED.fullmatch(word)
    return found[1] or found[2] if found else ""


def form_of(word: str) -> str:
    """The same for all the ways to type it."""
    return unicodedata.normalize("NFC", word.lower()).replace("’", "'")


def features_of(word: str, placeholders: bool, runs: bool = False) -> list[str]:
    """Its form, its shape, and what else it shares with others, so that a new word is no blank.

    `runs` adds every run of 3 and of 4 letters, which help to classify but not to tag.
    """
    word = hide_details(word) if placeholders else word
    form = form_of(word)
    padded = f"<{form[:MOST_INNER]}>" if runs else ""
    return [
        form,
        f"shape{KIND}{_shape(word)}",
        *(f"opens{KIND}{form[:n]}" for n in (1, 3, 5) if n < len(form)),
        *(f"ends{KIND}{form[-n:]}" for n in (1, 2, 3, 4) if n < len(form)),
        *(RUN + padded[at : at + n] for n in (3, 4) for at in range(len(padded) - n + 1)),
    ]


def _shape(word: str) -> str:
    """`McCoy-3` is `XxXx-0`."""
    return re.sub(r"(.)\1+", r"\1", "".join(map(_kind_of, word[:40])))[:6]


@lru_cache(1 << 16)
def _kind_of(character: str) -> str:
    kinds = {"Lu": "X", "Ll": "x", "Lo": "x", "Nd": "0", "Mn": "", "Mc": ""}
    return kinds.get(unicodedata.category(character), character)
