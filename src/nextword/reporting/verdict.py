"""The report's findings, in plain words."""

from itertools import pairwise

from nextword.analysis.record import Memory
from nextword.reporting.bootstrap import Bootstrap
from nextword.reporting.results import NetworkResult, Result, Results

SETTLED = 1.01  # older words no longer matter once perplexity is this close to the best
FADED = 0.01  # of the gradient at the last word


def ranked(results: Results) -> list[Result]:
    return sorted(results.all, key=lambda result: result.test.figures.perplexity)


def headline(results: Results, test: Bootstrap) -> str:
    best, second, *_ = ranked(results)
    figure = f"{best.test.figures.perplexity:.1f}"
    if test.beats(best.name, second.name):
        return f"{best.name} is the best, with a test perplexity of {figure}."
    return (
        f"{best.name} has the lowest test perplexity, {figure}, but {second.name} may be as good."
    )


def findings(results: Results, test: Bootstrap, training_tokens: int) -> list[str]:
    """Each model against the next in rank, and the best network against the baseline."""
    order = [result.name for result in ranked(results)]
    baseline = results.baseline.name
    pairs = list(pairwise(order))
    if order.index(baseline) > 1:
        pairs.append((order[0], baseline))
    lines = [_compare(test, *pair) for pair in pairs]
    if (counted := results.baseline.training.tokens) < training_tokens:
        lines.append(
            f"{baseline} counted only {counted:,} of the {training_tokens:,} training tokens, "
            "the limit in params.yaml, so it is weaker than it could be."
        )
    return lines


def _compare(test: Bootstrap, better: str, worse: str) -> str:
    ratio = test.ratio(better, worse)
    gap = f"{better} is {1 - ratio.value:.1%} lower than {worse}"
    if not test.trusted:
        return f"{gap}, but the test split is too small to tell whether that holds."
    if test.beats(better, worse):
        return f"{gap}, and that holds (95% interval {1 - ratio.high:.1%} to {1 - ratio.low:.1%})."
    return f"{gap}, which could be chance."


def remembers(result: NetworkResult) -> str:
    memory = result.analysis.memory
    used, reach = words_used(memory), max(memory.perplexity)
    if reach == 1:
        return f"{result.name} could not be measured: the texts are too short."
    if used < reach:
        use = f"comes within 1% of its best with the last {_words(used)}"
    else:
        use = f"does best with the last {_words(reach)}, the most that was measured"
    faded = (
        back for back, size in enumerate(memory.gradient, 1) if size < FADED * memory.gradient[0]
    )
    if (back := next(faded, None)) is None:
        return f"{result.name} {use}; its gradient stays above 1% of the last word's throughout."
    return f"{result.name} {use}; its gradient is under 1% of the last word's {_words(back)} back."


def words_used(memory: Memory) -> int:
    best = min(memory.perplexity.values())
    return min(words for words, found in memory.perplexity.items() if found <= SETTLED * best)


def _words(count: int) -> str:
    return f"{count} word{'s' * (count != 1)}"
