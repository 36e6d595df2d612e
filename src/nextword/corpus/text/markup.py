"""Taking HTML out of a text, and leaving alone what only looks like it."""

import html
import html.entities
import re
from collections.abc import Callable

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
BETWEEN_DIGITS = re.compile(rf"(?<=\d)(?:{INLINE_TAG.pattern})++(?=\d)", re.IGNORECASE)


def strip_html(text: str, part_digits: bool = True, sub: Callable[..., str] = re.sub) -> str:
    """With `part_digits`, `10<sup>2</sup>` does not become 102."""
    if "&" in text:
        text = sub(ENTITY, _decode_entity, text)
    if "<" in text:
        text = sub(NOT_PROSE, " ", text)
        text = sub(BETWEEN_DIGITS, " ", text) if part_digits else text
        text = sub(BLOCK_TAG, " ", sub(INLINE_TAG, "", text))
    return text


def _decode_entity(match: re.Match[str]) -> str:
    name = match[1]
    if name.startswith("#"):
        return html.unescape(f"&{name};")
    return html.entities.html5.get(f"{name};", match[0].replace("amp;", ""))
