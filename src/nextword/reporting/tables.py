"""The tables of every task's report, as rows of text that Markdown and HTML can both show."""

from collections import defaultdict
from itertools import combinations
from statistics import mean, stdev

from nextword.corpus.normalized import Account
from nextword.corpus.text.tokenizers import detokenize
from nextword.evaluation.bootstrap import Bootstrap
from nextword.evaluation.held_out import Evaluation
from nextword.project.params import Entry, Run
from nextword.project.task_settings import is_used
from nextword.reporting.evidence import Evidence
from nextword.reporting.results import NetworkResult, Results
from nextword.tokens.vocabulary import Vocabulary
from nextword.training.record import spell_seconds

Table = list[dict[str, str]]


def comparison(results: Results, evidence: Evidence) -> Table:
    splits = {"Valid": evidence.valid.whole, "Test": evidence.test.whole}
    return [
        {
            **with_intervals(result.name, splits),
            **{m.heading: f"{m.of(result.test.sums):{m.style}}" for m in result.test.metrics[1:]},
            "Parameters": f"{result.training.parameters:,}",
            "Training": f"{result.training.seconds:.0f} s",
        }
        for result in results.all
    ]


def settings(networks: list[NetworkResult], task: str) -> Table:
    """Those that may be left to `auto`, starred where they were."""
    keys = ["effort", *Entry(cell="lstm").left_to_auto]
    shape = [key for key in ("bidirectional", "pooling") if is_used(task, "model", key)]
    step = f"{networks[0].training.unit} a step"

    def column(result: NetworkResult) -> list[str]:
        training = result.training
        times = (training.estimated_seconds or training.seconds, training.seconds)
        values = [f"{getattr(result.run, k):g}{' *' * (k in training.left_to_auto)}" for k in keys]
        values += [str(getattr(result.run, key)).lower() for key in shape]
        return [*values, str(training.step_tokens), *map(spell_seconds, times)]

    columns = {result.name: column(result) for result in networks}
    return [
        {"": title} | {name: values[row] for name, values in columns.items()}
        for row, title in enumerate([*keys, *shape, step, "expected to take", "took"])
    ]


def unseen(evidence: Evidence) -> Table:
    """The figures that the verdict rests on, if they are not those of the whole splits."""
    valid, test = evidence.valid.unseen, evidence.test.unseen
    if evidence.objection or not (evidence.unseen_only and valid and test):
        return []
    return [with_intervals(n, {"Unseen valid": valid, "Unseen test": test}) for n in test.observed]


def pairs(evidence: Evidence) -> Table:
    rows, test, spell = [], evidence.tested, evidence.tested.metric.spell_gain
    for better, worse in combinations([] if evidence.objection else evidence.order, 2):
        gain = test.gain(better, worse)
        span = f"{spell(gain.low)} to {spell(gain.high)}"
        rows.append(
            {
                "Pair": f"{better} against {worse}",
                "Better by": spell(gain.value),
                "95% interval": span if test.trusted else "too few texts",
                "Holds": "yes" if test.beats(better, worse) else "no",
            }
        )
    return rows


def seeds(networks: list[NetworkResult]) -> Table:
    """Entries that differ only in their seed."""
    alike: dict[Run, dict[int, NetworkResult]] = defaultdict(dict)
    for result in networks:
        alike[result.run.model_copy(update={"seed": 0})].setdefault(result.run.seed, result)
    return [
        {
            "Entries": ", ".join(result.name for result in group.values()),
            **_spread("Valid", [result.valid for result in group.values()]),
            **_spread("Test", [result.test for result in group.values()]),
        }
        for group in alike.values()
        if len(group) > 1
    ]


def examples(account: Account, vocabulary: Vocabulary) -> Table:
    if vocabulary.labels:
        pairs = enumerate(account.examples, 1)
        return [{"": str(n), "Text": each.normalized, "Label": each.label} for n, each in pairs]

    def as_seen(text: str) -> str:
        ids = vocabulary.encode(vocabulary.tokenize(text.removesuffix(" …")))
        tokens = vocabulary.decode(ids)
        if vocabulary.subwords:  # a dot shows where a word is cut
            tokens = [each if each.startswith((" ", "<")) else f"·{each}" for each in tokens]
        seen = (
            " ".join(tokens)
            if vocabulary.token_name == "word"
            else detokenize(tokens, vocabulary.rules)
        )
        return seen + " …" * text.endswith(" …")

    return [
        {
            "": str(number),
            "As read": each.original,
            "As the model sees it": as_seen(each.normalized),
        }
        for number, each in enumerate(account.examples, 1)
    ]


def with_intervals(name: str, splits: dict[str, Bootstrap]) -> dict[str, str]:
    row = {"Model": name}
    for title, split in splits.items():
        found, style = split.interval(name), split.metric.style
        span = f" ({found.low:{style}}–{found.high:{style}})" if split.trusted else ""
        row[f"{title} {split.metric.title}"] = f"{found.value:{style}}{span}"
    return row


def _spread(title: str, evaluations: list[Evaluation]) -> dict[str, str]:
    metric, values = evaluations[0].metrics[0], [each.main for each in evaluations]
    spread = f"{mean(values):{metric.style}} ± {stdev(values):{metric.style}}"
    return {f"{title} {metric.title}": spread}
