"""What the networks' ancestors have seen of the held-out text, which would flatter them."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from nextword.corpus.normalized import read_split
from nextword.evaluation.held_out import HELD_OUT, Evaluation
from nextword.project.layout import NORMALIZED
from nextword.reporting.results import Results
from nextword.tokens.ancestry import Ancestor
from nextword.tokens.score import Flags


def with_ancestors_seen(results: Results, task: str) -> tuple[Results, list[str]]:
    """What an ancestor for this task has seen counts as seen in training. And what to say of it."""
    baseline, lines = results.baseline, []
    descents = {each.ancestry: each.name for each in results.networks if each.ancestry}
    ancestors = {
        ancestor.digest: (_title(child, generation), ancestor)
        for ancestry, child in descents.items()
        for generation, ancestor in enumerate(ancestry)
    }
    for title, ancestor in ancestors.values():
        if not ancestor.seen:
            lines.append(
                f"{title} keeps no record of its training texts, so it cannot be known whether it "
                "has seen the held-out ones. If it has, these figures flatter it."
            )
            continue
        (valid, of_valid), (test, of_test) = (
            ancestor.has_seen(read_split(NORMALIZED, split)) for split in HELD_OUT
        )
        if of_valid or of_test:
            lines.append(_finding(title, of_valid, of_test, ancestor.task == task))
        if ancestor.task == task:
            marked = _marked(baseline.valid, "valid", valid), _marked(baseline.test, "test", test)
            baseline = replace(baseline, valid=marked[0], test=marked[1])
    if ancestors and not lines:
        lines.append("There is no sign that a parent has trained on the held-out texts.")
    origins = [_origin(each.name, each.ancestry[0]) for each in results.networks if each.ancestry]
    return replace(results, baseline=baseline), origins + lines


def _origin(child: str, parent: Ancestor) -> str:
    return (
        f"{child} started from the model {parent.digest[:12]}, which had learnt the task "
        f"{parent.task} from {parent.training_tokens:,} tokens."
    )


def _title(child: str, generation: int) -> str:
    relation = "parent" if not generation else f"{'great-' * (generation - 1)}grandparent"
    return f"{child}'s {relation}"


def _finding(title: str, valid: float, test: float, with_answers: bool) -> str:
    effect = "which flatters both" if with_answers else "though not on their labels"
    return (
        f"{title} has trained on about {valid:.0%} of the validation texts and {test:.0%} of the "
        f"test texts, {effect}."
    )


def _marked(found: Evaluation, split: str, seen: Flags) -> Evaluation:
    share = seen.astype(float)
    if "characters" in found.sums:  # a stream's sums are for blocks, and not for texts
        lengths = (
            np.concatenate([pc.utf8_length(each) for each in read_split(NORMALIZED, split)]) + 1
        )
        edges, sizes = np.append(0, lengths.cumsum()), found.sums["characters"]
        before = np.interp(
            np.append(0, sizes.cumsum()), edges, np.append(0, (lengths * seen).cumsum())
        )
        share = np.diff(before) / sizes
    both = np.maximum(found.sums["seen"], share * found.sums["targets"])
    return replace(found, sums=found.sums | {"seen": both})
