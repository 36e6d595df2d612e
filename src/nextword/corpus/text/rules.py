"""Normalisation of one text. A model's prompts pass through the same rules."""

import re
import unicodedata

from nextword.corpus.text import punctuation
from nextword.corpus.text.markup import strip_html
from nextword.corpus.text.placeholders import PLACEHOLDERS, hide_details
from nextword.project.params import NormalizeParams

UNKNOWN_WORD = "<unk>"
STANDALONE_UNKNOWN = re.compile(r"(?<!\S)(<unk>)(?!\S)")
UNKNOWN_OR_PLACEHOLDER = re.compile(rf"((?<!\S)<unk>(?!\S)|{'|'.join(PLACEHOLDERS)})")


def normalize(text: str, rules: NormalizeParams) -> str:
    """Apply the rules that are turned on. Markers survive them all."""
    if rules.strip_html:
        text = strip_html(text, part_digits=rules.version > 1)
    if rules.placeholders:
        text = hide_details(text)
    text = _rewrite_between_markers(text, rules) if "<" in text else _rewrite(text, rules)
    if not rules.collapse_spaces:
        return text
    if rules.collapse_spaces == "lines":
        return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    # The only white space that is printable, or left by stripping, is the plain space.
    plain = (rules.strip_punctuation is True and "<" not in text) or text.isprintable()
    return text.strip() if plain and "  " not in text else " ".join(text.split())


def split_at_markers(text: str, rules: NormalizeParams) -> list[str]:
    """Text at the even places, and at the odd ones a marker: a lone `<unk>`, or a placeholder."""
    return (UNKNOWN_OR_PLACEHOLDER if rules.placeholders else STANDALONE_UNKNOWN).split(text)


def _rewrite_between_markers(text: str, rules: NormalizeParams) -> str:
    parts = split_at_markers(text, rules)
    # Among words, a marker needs its spaces to be one token.
    tight = rules.tokenizer == "characters" or (
        rules.tokenizer in ("subwords", "auto") and not rules.strip_punctuation
    )
    gap = "" if tight else " "
    for place in range(0, len(parts), 2):
        part, new = parts[place], _rewrite(parts[place], rules)
        if place > 0 and not new[:1].isspace():
            new = (" " if part[:1].isspace() else gap) + new
        if place < len(parts) - 1 and new and not new[-1].isspace():
            new += " " if part[-1:].isspace() else gap
        parts[place] = new if part or 0 < place < len(parts) - 1 else ""
    return "".join(parts)


def _rewrite(text: str, rules: NormalizeParams) -> str:
    if rules.compose:
        text = unicodedata.normalize("NFC", text)
    if rules.lowercase:
        # Python lowers the Turkish İ to two code points, which no one types.
        text = text.replace("İ", "i").lower()
    text = _punctuate(text, rules)
    # Lowering or removing a character can leave a letter and an accent that compose.
    return unicodedata.normalize("NFC", text) if rules.compose else text


def _punctuate(text: str, rules: NormalizeParams) -> str:
    strip = rules.strip_punctuation
    if strip is True:
        collapse = rules.collapse_spaces is True
        return punctuation.strip_punctuation(text, rules.split_hyphens, collapse)
    if strip == "delete" or rules.version == 1:
        return punctuation.delete_punctuation(text, rules.split_hyphens, delete=bool(strip))
    if rules.tokenizer == "nltk":  # it knows only the straight one
        text = punctuation.straighten_apostrophes(text)
    return punctuation.split_hyphens(text) if rules.split_hyphens else text
