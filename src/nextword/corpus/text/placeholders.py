"""Addresses, links and long numbers become placeholders, so that no model can repeat them."""

import re
from collections.abc import Callable
from typing import Any

EMAIL, URL, NUMBER = PLACEHOLDERS = ("<email>", "<url>", "<number>")

# Latin, Greek and Cyrillic only: in a script without spaces, \w would take in the sentence.
NAME = r"[0-9a-z_\u00c0-\u04ff]"
LABEL = rf"{NAME}(?:{NAME}|-){{0,62}}+"
MAILBOX = rf"(?<!{NAME}){NAME}++(?:[.+%'-]{{1,2}}(?<!\.\.){NAME}++){{0,9}}+[+-]?"
ADDRESS = rf"(?:mailto:)?{MAILBOX}@{LABEL}(?:\.{LABEL})*\.[^\W\d_]{NAME}++"

# A link runs to the next space, less the punctuation of the sentence round it.
INSIDE = r"(?:[^\s<>()\"“”«»…\u3000-\u9fff\uff00-\uffef]|\(\w{1,99}\))"
REST = rf"{INSIDE}*{INSIDE}(?<![.,;:!?\]'’*])"
HOST = rf"(?<!{NAME})(?<!{NAME}[.-])(?:{LABEL}\.){{1,6}}"
ENDINGS = r"(?:com|org|(?-i:net)|edu|gov|io|co(?=\.))(?:\.(?:uk|au|nz|jp|br|za|cn|mx|kr))?"
LINK = (
    rf"(?:https?|\b[a-z][a-z\d+]{{1,9}})://{REST}|(?<!{NAME})www\.(?={NAME}){REST}"
    rf"|{HOST}(?!js/)[a-z]{{2,6}}(?::\d+)?/{REST}|{HOST}{ENDINGS}(?!{NAME})(?:\?{REST})?"
)
ADDRESS_OR_LINK = re.compile(f"({ADDRESS})|{LINK}", re.IGNORECASE)

# Never a part of a longer number or a price, which would then be another number.
BEFORE = r"(?<![\d$€£¥₹])(?:(?<!\d[.,:])|(?<=\d{4},))"
AFTER = r"(?!\d|[.:]\d|,\d\d?\b)(?:(?!,\d)|(?<=\d{4}))"
DASH = r"[-\u2010-\u2013\u2212\uff0d]"
LETTERS_AFTER = rf"(?:[A-Za-z\d]{{1,40}}+(?!{NAME}))?"
GROUPED_DIGITS = re.compile(
    rf"{BEFORE}(?:"
    r"(?:19|20)\d\d(?= \d{3}[-.]\d{3})|"  # a year before a phone number is no part of it
    rf"(?<![A-Za-z])[A-Z]{{2}}\d\d(?: [A-Z\d]{{4}}){{3,7}}(?: \d{{1,3}})?"  # a bank account
    rf"|(?:(?<!{NAME})[A-Za-z\d]{{1,20}}?)??\d{{7,}}+{LETTERS_AFTER}(?:[-/]\d++)*+"
    # Groups parted by one mark are tried first, so that a number beside them is left alone.
    rf"|\+?\d++(?:\.\d++){{2,}}(?:-\d++)?|\+?\d++(?:{DASH}\d++){{2,}}"
    rf"|\+?(?:\(\+?\d++\)|\d++)(?:(?:\s?(?:{DASH}|/)\s?|\s{{0,2}})(?:\(\d++\)|\d++)){{1,7}}"
    rf"){AFTER}"
)
UNSEEN = re.compile(r"(?<=[\d-])[\u00ad\u200e\u200f\u202a-\u202e\u2060\ufe0f\ufeff]++")
YEAR = re.compile(r"1\d\d\d|20\d\d")
FEWEST_DIGITS = 7
SHORT_NUMBERS = ([3, 4], [4, 4], [3, 2, 2], [3, 2, 3], [3, 2, 4], [3, 3, 3])  # digits in each group

# Quick to search for, and most texts have none.
ANY_SIGN = re.compile(r"[.:0-9\u0660-\u06f9\u0966-\u0e59\uff10-\uff19]\S")
LINK_SIGN = re.compile(r"[.:](?:[^\W\d]\w|//)")
DIGITS_SIGN = re.compile(r"\d(?:\W{0,3}\d){6}")


def hide_details(text: str, sub: Callable[..., str] = re.sub) -> str:
    if not ANY_SIGN.search(text):
        return text
    if LINK_SIGN.search(text):
        text = sub(ADDRESS_OR_LINK, lambda found: EMAIL if found[1] else URL, text)
    if DIGITS_SIGN.search(text):
        text = sub(UNSEEN, "", text)
        text = sub(GROUPED_DIGITS, lambda found: NUMBER if _private(found[0]) else found[0], text)
    return text


def restore_details(written: str, original: str) -> str:
    """Each placeholder in a translation becomes the next detail of its kind in the original."""
    hidden: dict[str, list[str]] = {kind: [] for kind in PLACEHOLDERS}

    def noting(pattern: re.Pattern[str], new: Any, text: str) -> str:
        for found in pattern.finditer(text) if callable(new) else ():
            hidden.get(new(found), []).append(found[0])
        return pattern.sub(new, text)

    hide_details(original, noting)
    waiting = {kind: iter(details) for kind, details in hidden.items()}
    return re.sub("|".join(PLACEHOLDERS), lambda found: next(waiting[found[0]], found[0]), written)


def _private(number: str) -> bool:
    """Whether digits are those of a phone, card or account, not a date, an amount or a list."""
    groups = re.findall(r"\d+", number)
    sizes = list(map(len, groups))
    if sum(sizes) < FEWEST_DIGITS:
        return False
    if number.startswith(("+", "(+")) or re.search("[A-Za-z]", number):
        return True
    has_year = any(map(YEAR.fullmatch, groups))
    if number.lstrip("(").startswith("0") and (sizes[0] > 2 or not has_year):
        return sum(sizes) > 8 or sizes[0] > 2  # an area code, but not the day of a date
    if len(groups) == 1:
        return sizes[0] > 9 or not number.endswith("000")
    if set(sizes[1:]) == {3} and (sizes[0] < 3 or groups[-1] == "000"):
        return False  # thousands
    if number.count(".") == 3 and max(sizes) == 3:
        return True  # a computer's address
    telling = [g for g in groups if len(g) > 2 and not YEAR.fullmatch(g) and not g.endswith("00")]
    if sum(sizes) > 9:
        return bool(telling) or (sizes[-3:] == [3, 3, 4] and " " not in number)
    is_round = all(group.endswith("0") for group in groups)
    return max(sizes) >= FEWEST_DIGITS or (sizes in SHORT_NUMBERS and not has_year and not is_round)
