"""What the report adds for a language model: its memory, its mixtures and its writing."""

import numpy as np

from nextword.analysis.findings import Adapted, Analysis, Memory
from nextword.corpus.text.codec import END, UNKNOWN
from nextword.inference.samples import Sample, read_samples
from nextword.project.formats import read_record
from nextword.project.layout import TOKENS, outputs_of
from nextword.reporting.charts import Charts, new_figure
from nextword.reporting.evidence import Evidence
from nextword.reporting.language_charts import LanguageCharts
from nextword.reporting.results import NetworkResult
from nextword.reporting.sections import Sections
from nextword.reporting.tables import Table
from nextword.tokens.store import load_texts
from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary

SETTLED = 1.01  # older words no longer matter once perplexity is this close to the best
FADED = 0.01  # of the gradient at the last word
PASSAGE_TARGETS = 160
UNITS = {
    "piece": "Perplexity and accuracy are per word, not per piece.",
    "character": "Perplexity and accuracy are per character, not per word.",
}


def language_sections(charts: Charts, evidence: Evidence, vocabulary: Vocabulary) -> Sections:
    networks = charts.results.networks
    analyses = {r.name: read_record(outputs_of(r.name).analysis, Analysis) for r in networks}
    own, best = (
        LanguageCharts(charts, analyses, vocabulary.token_name),
        min(networks, key=lambda r: r.valid.main),
    )
    valid, test = (load_texts(TOKENS, split, vocabulary) for split in ("valid", "test"))
    counts = np.where(np.arange(len(vocabulary)) > UNKNOWN, vocabulary.counts, 0)
    # An n-gram recites what it has seen, so on such text mixing it in gains nothing real.
    mixtures = [] if evidence.unseen_only or evidence.objection else _mixtures(networks, analyses)
    values = {
        "analysis": analyses[best.name],
        "mixtures": mixtures,
        "quality": _quality(analyses),
        "corpus": _corpus(vocabulary, valid, test),
        "samples": _samples({name: read_samples(outputs_of(name).samples) for name in analyses}),
        "memories": [
            f"{name} {_remembers(each.memory, vocabulary.token_name)}"
            for name, each in analyses.items()
        ],
        "by_frequency": own.by_frequency(counts[test.ids[1:]]),
        "memory": own.memory(new_figure()),
        "gradient_reach": own.gradient_reach(),
        "best": best.name,
        "passage": _passage(valid, best, vocabulary),
        "space": " " * (vocabulary.token_name != "character"),
    }
    per = [] if vocabulary.token_name == "word" else [UNITS[vocabulary.token_name]]
    if vocabulary.labels:
        per.append("The networks are given each text's label, and the n-gram model is not.")
    return Sections("language.html", values, mixtures, own.memory, per)


def _remembers(memory: Memory, token: str) -> str:
    def tokens(count: int) -> str:
        return f"{count} {token}{'s' * (count != 1)}"

    best, reach = min(memory.perplexity.values()), max(memory.perplexity)
    used = min(words for words, found in memory.perplexity.items() if found <= SETTLED * best)
    if reach == 1:
        return "could not be measured: the texts are too short."
    if used < reach:
        use = f"comes within 1% of its best with the last {tokens(used)}"
    else:
        use = f"does best with the last {tokens(reach)}, the most that was measured"
    faded = (
        back for back, size in enumerate(memory.gradient, 1) if size < FADED * memory.gradient[0]
    )
    if (back := next(faded, None)) is None:
        return f"{use}; its gradient stays above 1% of the last {token}'s throughout."
    return f"{use}; its gradient is under 1% of the last {token}'s {tokens(back)} back."


def _mixtures(networks: list[NetworkResult], analyses: dict[str, Analysis]) -> Table:
    return [
        {
            "Model": result.name,
            "Mixed with": "cache and ngram" if mixture.cache else "ngram",
            "Valid alone": f"{result.valid.main:.1f}",
            "Valid mixed": f"{mixture.valid_perplexity:.1f}",
            "Test alone": f"{result.test.main:.1f}",
            "Test mixed": f"{mixture.test_perplexity:.1f}",
        }
        | _adapted(analyses[result.name].adapted)
        for result, mixture in ((each, analyses[each.name].mixture) for each in networks)
    ]


def _adapted(found: Adapted | None) -> dict[str, str]:
    if found is None:
        return {}
    return {
        "Test adapting": f"{found.unmixed_test_perplexity:.1f}",
        "Test adapting, mixed": f"{found.test_perplexity:.1f}",
    }


def _quality(analyses: dict[str, Analysis]) -> Table:
    found = {name: each.quality for name, each in analyses.items()}
    found["the real text"] = next(iter(analyses.values())).real_text
    return [
        {
            "Model": name,
            "BLEU": f"{100 * each.bleu:.2f}",
            "ROUGE-L": f"{100 * each.rouge_l:.1f}",
            "Distinct words": _share(each.distinct_1),
            "Distinct pairs": _share(each.distinct_2),
            "Copied 5-grams": _share(each.copied),
        }
        for name, each in found.items()
        if each
    ]


def _share(value: float | None) -> str:
    return "–" if value is None else f"{value:.1%}"


def _corpus(vocabulary: Vocabulary, valid: Texts, test: Texts) -> Table:
    counts, tokens = vocabulary.counts.tolist(), f"{vocabulary.token_name}s".capitalize()
    splits = {"train": (sum(counts), counts[END], counts[UNKNOWN])}
    for name, texts in {"valid": valid, "test": test}.items():
        splits[name] = texts.size, len(texts.bounds) - 1, int((texts.ids == UNKNOWN).sum())
    return [
        {
            "Split": name,
            "Texts": f"{ends:,}",
            tokens: f"{targets - ends:,}",
            f"{tokens} a text": f"{targets / ends - 1:.1f}",
            "Unknown": f"{unknown / max(1, targets - ends):.2%}",
        }
        for name, (targets, ends, unknown) in splits.items()
    ]


def _samples(written: dict[str, list[Sample]]) -> dict[str, Table]:
    """For each prompt, a column for each model."""
    return {
        same[0].title: [
            {"": label} | {name: s.labelled[label] for name, s in zip(written, same, strict=True)}
            for label in same[0].labelled
        ]
        for same in zip(*written.values(), strict=True)
    }


def _passage(
    texts: Texts, result: NetworkResult, vocabulary: Vocabulary
) -> list[dict[str, object]]:
    """From the start of the text in the middle of the split, which is seldom a title."""
    first = int(texts.bounds[(len(texts.bounds) - 1) // 2])
    part = Texts(texts.ids[first : first + PASSAGE_TARGETS + 1], texts.stream)
    starts = vocabulary.first_tokens(part)
    losses = np.add.reduceat(result.valid.losses[first : first + part.size], starts).tolist()
    return [
        {"word": "".join(vocabulary.units(ids.tolist())), "surprisal": loss, "ends": ids[-1] == END}
        for loss, ids in zip(losses, np.split(part.ids[1:], starts[1:]), strict=True)
    ]
