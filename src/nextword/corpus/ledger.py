"""Accounting for every record: what was read, what was dropped and why, and what was kept."""

from collections import Counter
from dataclasses import dataclass, field

from nextword.corpus.cleaning import Cleaned
from nextword.corpus.normalized import SPLITS, Example
from nextword.corpus.splits import HELD_OUT_SHARE
from nextword.project.errors import NextwordError
from nextword.project.params import CorpusParams, NormalizeParams


@dataclass
class Ledger:
    settings: CorpusParams
    rules: NormalizeParams
    tally: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)

    def enter(self, batch: Cleaned) -> Cleaned:
        self.tally.update(batch.tally)
        self.examples = self.examples or batch.examples
        unspaced = self.tally["unspaced"] > 0.3 * self.tally["sampled"]
        if unspaced and self.rules.tokenizer not in ("subwords", "characters"):
            raise NextwordError(
                "the corpus is in a script without spaces between words, so nearly every word "
                "would be <unk>: set normalize.tokenizer to characters or subwords"
            )
        return batch

    def splitting(self, given: list[str]) -> str:
        taken = [split for split in SPLITS if split not in given]
        if not taken:
            return "the splits are used as given"
        how = "from the end of the stream" if self.rules.stream else "by a hash of each text"
        return held_out(HELD_OUT_SHARE, taken, how)

    def totals(self, kept: dict[str, int]) -> str:
        fitting = " that fits corpus.pattern" * bool(self.settings.pattern)
        reasons = {"missing": f"with no text{fitting}", "empty": "with no words"}
        return totals(self.tally, reasons, kept)


def held_out(share: float, splits: list[str], how: str) -> str:
    return f"held out {100 * share:.3g}% for {' and as much for '.join(splits)}, {how}"


def totals(tally: Counter[str], reasons: dict[str, str], kept: dict[str, int]) -> str:
    """`reasons` spells out the tally's keys for what was dropped."""
    reasons = reasons | {"repeated": "repeats of a held-out text"}
    dropped = [f"{tally[key]:,} {reason}" for key, reason in reasons.items() if tally[key]]
    cut = f", cut into {tally['parts']:,}" if tally["parts"] > tally["read"] else ""
    splits = ", ".join(f"{count:,} {split}" for split, count in kept.items())
    return (
        f"read {tally['read']:,} texts{cut}; dropped {', '.join(dropped) or 'none'}; "
        f"kept {sum(kept.values()):,} ({splits})"
    )
