"""Which characters make up a word, in scripts with spaces and without."""

import re
import unicodedata
from functools import cache
from itertools import groupby

CHINESE_JAPANESE = "\u3040-\u30ff\u3400-\u9fff"
SOUTH_EAST_ASIAN = "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer
UNSPACED = re.compile(f"[{CHINESE_JAPANESE}{SOUTH_EAST_ASIAN}]")
APOSTROPHES = "'\u2019"


@cache
def is_letter(character: str) -> bool:
    """Digits and accents too, but nothing of a script without spaces, where any may end a word."""
    if not character or UNSPACED.match(character):
        return False
    return unicodedata.category(character)[0] in "LNM"


def is_mark(character: str) -> bool:
    """An accent or the like, which is nothing by itself."""
    return unicodedata.category(character) == "Mn" and not UNSPACED.match(character)


def is_in_word(character: str) -> bool:
    return is_letter(character) or (bool(character) and character in APOSTROPHES)


def units(text: str) -> list[tuple[str, int]]:
    """Each run of letters, and each other visible character, without case; and where it ends."""
    found, end = [], 0
    for lettered, characters in groupby(text, is_letter):
        for unit in ["".join(characters)] if lettered else characters:
            end += len(unit)
            if not unit.isspace():
                plain = "'" if unit in APOSTROPHES else unicodedata.normalize("NFC", unit)
                found.append((plain.casefold(), end))
    return found
