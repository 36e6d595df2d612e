"""The report's findings, in plain words."""

from itertools import pairwise

from nextword.evaluation.bootstrap import Bootstrap
from nextword.reporting.evidence import Evidence
from nextword.reporting.results import Results


def headline(evidence: Evidence) -> str:
    if evidence.objection:
        return f"No verdict: {evidence.objection}."
    (best, second, *_), test = evidence.order, evidence.tested
    figure = f"a test {test.metric.title} of {test.observed[best]:{test.metric.style}}"
    figure += " on text that training has not seen" * evidence.unseen_only
    if test.beats(best, second):
        return f"{best} is the best, with {figure}."
    doubt = "does better on the test split" if test.beats(second, best) else "may be as good"
    return f"{best} leads on validation, with {figure}, but {second} {doubt}."


def findings(results: Results, evidence: Evidence, training_tokens: int) -> list[str]:
    """Each model against the next in rank, and the best network against the baseline."""
    order, baseline = evidence.order, results.baseline.name
    pairs = list(pairwise(order))
    if order.index(baseline) > 1:
        pairs.append((order[0], baseline))
    lines = [] if evidence.objection else [_compare(evidence.tested, *pair) for pair in pairs]
    lines.append(
        f"Training has seen {evidence.valid.seen:.1%} of the validation text and "
        f"{evidence.test.seen:.1%} of the test text, as whole texts or long passages."
    )
    if evidence.unseen_only and not evidence.objection:
        lines[-1] += " These findings leave that out; the figures in metrics/ do not."
    if (counted := results.baseline.training.tokens) < training_tokens:
        lines.append(
            f"{baseline} counted only {counted:,} of the {training_tokens:,} training tokens, "
            "its limit, so it is weaker than it could be."
        )
    return lines


def _compare(test: Bootstrap, one: str, other: str) -> str:
    better, worse = sorted((one, other), key=test.order.index)
    gain, spell = test.gain(better, worse), test.metric.spell_gain
    direction = "higher" if test.metric.higher_is_better else "lower"
    gap = f"{better} is {spell(gain.value)} {direction} than {worse}"
    if not test.trusted:
        return f"{gap}, but the test split is too small to tell whether that holds."
    if better != one:
        return f"{gap} on the test split, but not on validation, so neither is ahead."
    if test.beats(better, worse):
        return f"{gap}, and that holds (95% interval {spell(gain.low)} to {spell(gain.high)})."
    return f"{gap}, which could be chance."
