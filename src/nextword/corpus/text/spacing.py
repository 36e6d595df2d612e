"""Putting NLTK's tokens back together as people write them."""

import re

from nextword.corpus.text.letters import UNSPACED

QUOTES = {"``": '"', "''": '"'}  # NLTK's opening and closing ones
OPENING = {"``", *"([{“‘„«¿¡$£€#@"}
CLOSING = re.compile(r"[.,;:!?%…)\]}”’»]+|''?|n't|'(?:s|m|d|ll|re|ve)", re.IGNORECASE)
# Words that NLTK cuts in two.
HALVES = {"can not", "gon na", "wan na", "got ta", "gim me", "lem me", "'t is", "'t was", "d 'ye"}


def rejoin(tokens: list[str]) -> str:
    parts, before = [], ""
    for token in tokens:
        tight = before in OPENING or "--" in (before, token) or CLOSING.fullmatch(token)
        if before and not tight and f"{before} {token}".lower() not in HALVES:
            parts.append(" ")
        parts.append(QUOTES.get(token, token))
        before = token
    return "".join(parts)


def attaches(text: str) -> bool:
    """Whether a text follows the one before it with no space."""
    return bool(re.match(r"[.,;:!?%…)\]}”’»'\n\u3001\u3002\uff00-\uff1f]", text)) or bool(
        UNSPACED.match(text)
    )


def opens(text: str) -> bool:
    """Whether a text ends with a mark that the next word follows with no space."""
    return bool(re.search(r"(?:[(\[{“‘„¿¡]|(?<!\S)[\"'])\Z", text[-2:]))
