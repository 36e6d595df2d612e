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
        return f"held out {HELD_OUT_SHARE:.0%} for {' and as much for '.join(taken)}, {how}"

    def totals(self, kept: dict[str, int]) -> str:
        tally = self.tally
        reasons = {
            "missing": "with no text" + " that fits corpus.pattern" * bool(self.settings.pattern),
            "empty": "with no words",
            "repeated": "repeats of a held-out text",
        }
        dropped = [f"{tally[key]:,} {reason}" for key, reason in reasons.items() if tally[key]]
        cut = f", cut into {tally['parts']:,}" if tally["parts"] > tally["read"] else ""
        splits = ", ".join(f"{count:,} {split}" for split, count in kept.items())
        return (
            f"read {tally['read']:,} texts{cut}; dropped {', '.join(dropped) or 'none'}; "
            f"kept {sum(kept.values()):,} ({splits})"
        )
