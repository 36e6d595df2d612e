"""A source text and its target, as a translator is given them."""

from nextword.corpus.text.rules import normalize
from nextword.project.params import NormalizeParams

# Characters. Attention takes memory for each source token times each target token.
LONGEST_SOURCE, LONGEST_TARGET = 10_000, 2000
TOO_LONG = f"over {LONGEST_SOURCE:,} characters, or {LONGEST_TARGET:,} in the target"


def pair_of(text: str | None, target: str | None, rules: NormalizeParams) -> tuple[str, str]:
    return normalize(text or "", rules), normalize(target or "", rules.of_target)
