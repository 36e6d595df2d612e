"""Normalisation and tokenisation of one text. A model's prompts pass through the same rules."""

import html
import html.entities
import re
import unicodedata
from collections.abc import Callable
from functools import cache

from nextword.project.params import NormalizeParams

UNKNOWN_WORD = "<unk>"
STANDALONE_UNKNOWN = re.compile(r"(?<!\S)(<unk>)(?!\S)")
CHARACTER = re.compile(r"(?<!\S)<unk>(?!\S)|.", re.DOTALL)

INLINE_TAGS = (
    "a abbr b bdi big cite code del dfn em font i ins kbd mark q s samp small span strike strong "
    "sub sup time tt u var wbr"
)
BLOCK_TAGS = (
    "address area article aside audio base blockquote body br button canvas caption center col "
    "colgroup dd details div dl dt embed fieldset figcaption figure footer form h[1-6] head header "
    "hr html iframe img input label legend li link main meta nav noscript object ol option p "
    "picture pre script section select source style summary svg table tbody td textarea tfoot th "
    "thead title tr ul video"
)
# Some attribute needs a value, or `a <b and c> d` would be a tag.
ATTRIBUTES = (
    r"(?=\s*+/?>|\s[^<>=]*+=)"
    r"""(?:\s++[\w:-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++))?)*+\s*+/?>"""
)
INLINE_TAG = re.compile(f"</?(?:{'|'.join(INLINE_TAGS.split())}){ATTRIBUTES}", re.IGNORECASE)
BLOCK_TAG = re.compile(f"</?(?:{'|'.join(BLOCK_TAGS.split())}){ATTRIBUTES}", re.IGNORECASE)
# Each body stops at the next opener, so unclosed ones cost linear time.
NOT_PROSE = re.compile(
    r"<(script|style)\b(?:(?!</?\1).)*+</\1>|<!--(?:(?!<!--|-->).)*+-->|<!doctype[^<>]*+>",
    re.IGNORECASE | re.DOTALL,
)
# The semicolon is required: html.unescape alone reads `R&not` and `a&copy=1` as entities.
ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,30});")
# A terminal's colour codes, and the joiners inside an emoji, which would be left behind as words.
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])")


def normalize(text: str, rules: NormalizeParams) -> str:
    """Apply the rules that are turned on. A standalone `<unk>` survives them all."""
    if rules.strip_html:
        text = strip_html(text)
    if UNKNOWN_WORD in text:
        parts = STANDALONE_UNKNOWN.split(text)
        text = UNKNOWN_WORD.join(_rewrite(part, rules) for part in parts[::2])
    else:
        text = _rewrite(text, rules)
    if not rules.collapse_spaces:
        return text
    # The only printable white space is the plain space, so most texts need no splitting.
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def tokenize(text: str, rules: NormalizeParams) -> list[str]:
    """Split a normalised text into the model's words."""
    if rules.tokenizer == "characters":
        return CHARACTER.findall(text)
    if rules.tokenizer == "nltk":
        return _nltk_words(text)
    return text.split()


def detokenize(words: list[str], rules: NormalizeParams) -> str:
    return ("" if rules.tokenizer == "characters" else " ").join(words)


def strip_html(text: str) -> str:
    if "&" in text:
        text = ENTITY.sub(_decode_entity, text)
    if "<" in text:
        text = BLOCK_TAG.sub(" ", INLINE_TAG.sub("", NOT_PROSE.sub(" ", text)))
    return text


@cache
def sentence_splitter() -> Callable[[str], list[str]]:
    """NLTK's Punkt, given common English abbreviations in place of a downloaded model."""
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    known = PunktParameters()
    abbreviations = "mr mrs ms dr prof st jr sr gen gov sen rep vs e.g i.e u.s u.k a.m p.m inc"
    known.abbrev_types = set(abbreviations.split())
    split: Callable[[str], list[str]] = PunktSentenceTokenizer(known).tokenize
    return split


def _decode_entity(match: re.Match[str]) -> str:
    name = match[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return html.entities.html5.get(f"{name};", match[0].replace("amp;", ""))


def _rewrite(text: str, rules: NormalizeParams) -> str:
    if rules.compose:
        text = unicodedata.normalize("NFC", text)
    if rules.lowercase:
        # Python lowers the Turkish İ to two code points, which no one types.
        text = text.replace("İ", "i").lower()
    if rules.strip_punctuation and ("\x1b" in text or "\u200d" in text):
        text = INVISIBLE.sub("", text)
    table = _character_table(rules.split_hyphens, rules.strip_punctuation)
    if text.isascii():
        return text.encode().translate(table.ascii, table.ascii_removed).decode()
    text = text.translate(table)
    # Lowering or removing a character can leave a letter and an accent that compose.
    return unicodedata.normalize("NFC", text) if rules.compose else text


class _CharacterTable(dict[int, str]):
    """What each character becomes, worked out the first time it is met."""

    def __init__(self, split_hyphens: bool, strip_punctuation: bool) -> None:
        self.split_hyphens, self.strip_punctuation = split_hyphens, strip_punctuation
        # The same table for bytes.translate, which is several times faster.
        self.ascii = bytes(ord(self[code] or "\0") for code in range(128)) * 2
        self.ascii_removed = bytes(code for code in range(128) if not self[code])

    def __missing__(self, code: int) -> str:
        self[code] = self._replacement(chr(code))
        return self[code]

    def _replacement(self, character: str) -> str:
        category = unicodedata.category(character)
        if self.split_hyphens and category == "Pd":
            return " "
        # The zero-width joiners spell words in Persian and Hindi.
        if not self.strip_punctuation or character in "'&\u200c\u200d" or character.isspace():
            return character
        if character in "\u2018\u2019\u02bc":
            return "'"
        if character == "\u200b":
            return " "
        invisible = category in ("Cc", "Cf") or character in "\ufe0e\ufe0f"
        return "" if category[0] in "PS" or invisible else character


_character_table = cache(_CharacterTable)


def _nltk_words(text: str) -> list[str]:
    from nltk.tokenize import NLTKWordTokenizer

    words: list[str] = []
    for part in STANDALONE_UNKNOWN.split(text):
        if part == UNKNOWN_WORD:
            words.append(part)
            continue
        for sentence in sentence_splitter()(part):
            words += NLTKWordTokenizer().tokenize(sentence)
    return words
