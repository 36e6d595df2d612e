"""What the report adds for a classifier or tagger: each class, and what is mistaken for what."""

from collections import Counter
from colorsys import hls_to_rgb
from functools import partial

import numpy as np
from matplotlib.colors import to_hex

from nextword.corpus.cleaning import opening
from nextword.corpus.normalized import read_table
from nextword.corpus.text.placeholders import hide_details
from nextword.corpus.text.spans import OUTSIDE
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import SPAN_F1
from nextword.project.layout import NORMALIZED
from nextword.reporting import label_charts
from nextword.reporting.charts import Charts, new_figure
from nextword.reporting.evidence import Evidence
from nextword.reporting.results import Result
from nextword.reporting.sections import Sections
from nextword.reporting.tables import Table
from nextword.tokens.vocabulary import Vocabulary

MISTAKES = 12
SENTENCES, MOST_WORDS = 8, 45
AROUND = 7  # words to each side of a wrong tag
GOLDEN = 0.618  # a step round the colour wheel that never comes back to where it was


def label_sections(charts: Charts, evidence: Evidence, vocabulary: Vocabulary) -> Sections:
    results = charts.results
    best = min(results.networks, key=lambda result: evidence.order.index(result.name))
    metric, confusions = best.test.metrics[0], label_charts.confusions(best.test)
    valid = read_table(NORMALIZED, "valid").to_pydict()
    if vocabulary.rules.placeholders and "words" in valid:  # the page may go to a server
        valid["words"] = [list(map(hide_details, words)) for words in valid["words"]]
    by_epoch = partial(charts.by_epoch, metric)
    kinds = {kind: place for place, kind in enumerate(best.valid.classes)}
    values = {
        "best": best.name,
        "spans": metric == SPAN_F1,
        "classes": _classes(best, results.trained),
        "by_epoch": by_epoch(new_figure()),
        "reliability": label_charts.reliability(charts),
        "confusion": label_charts.confusion_chart(confusions),
        "confused": _confused(confusions),
        "mistakes": _mistakes(best.valid, valid),
        "sentences": _sentences(best.valid, valid, kinds) if "words" in valid else [],
    }
    findings = []
    if "label" in valid:
        counts = best.test.sums["true"].sum(0, dtype=float)
        share = counts.max() / counts.sum()
        findings.append(
            f"To give every test text the commonest label would be right {share:.1%} of the time."
        )
    return Sections("labels.html", values, [], by_epoch, findings)


def _classes(best: Result, results: list[Result]) -> Table:
    """The best network's precision and recall, and every model's F1; the commonest first."""

    def totals(result: Result) -> list[list[int]]:
        return [result.test.sums[k].sum(0, dtype=int).tolist() for k in ("hits", "true", "guessed")]

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.1%}" if whole else "–"

    found, (hits, true, guessed) = {result.name: totals(result) for result in results}, totals(best)
    return [
        {
            "Class": best.test.classes[n] or "span",
            "In the test split": f"{true[n]:,}",
            "Precision": share(hits[n], guessed[n]),
            "Recall": share(hits[n], true[n]),
        }
        | {f"F1 of {name}": share(2 * h[n], t[n] + g[n]) for name, (h, t, g) in found.items()}
        for n in sorted(range(len(true)), key=lambda n: -true[n])
        if true[n] + guessed[n]
    ]


def _confused(confusions: Counter[tuple[str, str]]) -> Table:
    wrong = [(pair, count) for pair, count in confusions.most_common() if pair[0] != pair[1]]
    return [{"True": a, "Given": b, "Times": f"{count:,}"} for (a, b), count in wrong[:MISTAKES]]


def _mistakes(found: Evaluation, valid: dict[str, list[list[str]]]) -> Table:
    assert found.answers is not None
    truth, guess, sure = (each.to_numpy() for each in found.answers.columns)
    wrong, ends = np.flatnonzero(truth != guess), found.sums["targets"].cumsum().astype(int)

    def quoted(target: int) -> str:
        if "words" not in valid:
            return opening(str(valid["text"][target]))
        text = int(np.searchsorted(ends, target, "right"))
        words = valid["words"][text]
        at = target - ends[text] + len(words)
        before, after = words[max(0, at - AROUND) : at], words[at + 1 : at + 1 + AROUND]
        return " ".join([*before, f"⟦{words[at]}⟧", *after])

    return [
        {"Sure": f"{sure[n]:.1%}", "Text": quoted(n), "True": truth[n], "Given": guess[n]}
        for n in wrong[np.argsort(-sure[wrong], kind="stable")[:MISTAKES]].tolist()
    ]


def _sentences(
    found: Evaluation, valid: dict[str, list[list[str]]], kinds: dict[str, int]
) -> list[list[dict[str, str]]]:
    """From all over the split: of those with something to show, if there are any."""
    assert found.answers is not None
    guesses, starts = (
        found.answers["guess"],
        np.append(0, found.sums["targets"].cumsum()).astype(int),
    )
    telling = np.flatnonzero((found.sums["true"].sum(1) > 0) & (found.sums["targets"] > 4))
    telling = telling if len(telling) else np.arange(len(starts) - 1)

    def shown(word: str, truth: str, guess: str) -> dict[str, str]:
        kind = kinds.get(guess[2:] if SPAN_F1 in found.metrics else guess, 0)
        colour = "none" if guess == OUTSIDE else to_hex(hls_to_rgb(kind * GOLDEN % 1, 0.86, 0.8))
        return {"word": word, "tag": guess, "colour": colour, "truth": truth * (truth != guess)}

    return [
        list(
            map(
                shown,
                valid["words"][n][:MOST_WORDS],
                valid["tags"][n],
                guesses[starts[n] : starts[n + 1]].to_pylist(),
            )
        )
        for n in telling[:: max(1, len(telling) // SENTENCES)][:SENTENCES]
    ]
