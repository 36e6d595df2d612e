"""A source text and its target, as a translator is given them, and the rules that suit them."""

import pyarrow as pa
import pyarrow.compute as pc

from nextword.corpus.text.letters import UNSPACED
from nextword.corpus.text.rules import normalize
from nextword.project.params import NormalizeParams

# Characters. Attention takes memory for each source token times each target token.
LONGEST_SOURCE, LONGEST_TARGET = 10_000, 2000
TOO_LONG = f"over {LONGEST_SOURCE:,} characters, or {LONGEST_TARGET:,} in the target"


def pair_of(text: str | None, target: str | None, rules: NormalizeParams) -> tuple[str, str]:
    return normalize(text or "", rules), normalize(target or "", rules.of_target)


def suited_rules(rules: NormalizeParams, train: pa.Table) -> NormalizeParams:
    """What `tokenizer: auto` means. A subword shows a network nothing of how a word is spelled."""
    source, target = (
        "characters" if _are_lone_words(train[side]) else "subwords" for side in ("text", "target")
    )
    chosen = {"tokenizer": source}
    if source == "characters" and target != source and rules.target_tokenizer == "same":
        chosen["target_tokenizer"] = target
    return rules.model_copy(update=chosen)


def has_no_capital(pairs: pa.Table) -> bool:
    return all(pc.utf8_lower(side).equals(side) for side in pairs.columns)


def _are_lone_words(texts: pa.ChunkedArray) -> bool:
    """In a script without spaces, a whole sentence would look like one."""
    several = pc.match_substring_regex(texts, f" |{UNSPACED.pattern}")
    return bool(pc.sum(several, min_count=0).as_py() < len(texts) / 2)
