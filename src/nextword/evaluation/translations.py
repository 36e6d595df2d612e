"""How near some translations come to the right ones, as sums for each text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nextword.corpus.text.letters import UNSPACED
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import BLEU, CHRF, EXACT, PERPLEXITY, Metric, Sums
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers
from nextword.tokens.vocabulary import Vocabulary

BLEU_WORDS = 4
MOSTLY_UNSPACED = 0.3


@dataclass(frozen=True)
class Likelihood:
    """Of the right translations."""

    losses: Floats  # of each token
    by_text: Floats
    units: Integers  # each text's words or characters, and its end


def translation_metrics(vocabulary: Vocabulary) -> tuple[Metric, ...]:
    """BLEU counts runs of four words, so it says little of shorter texts."""
    return (BLEU, CHRF, EXACT) if vocabulary.words_a_text > BLEU_WORDS else (CHRF, BLEU, EXACT)


def evaluate_translations(
    vocabulary: Vocabulary, pairs: pa.Table, guesses: list[str], likelihood: Likelihood | None
) -> Evaluation:
    from sacrebleu import metrics

    truth, found = pairs["target"].to_pylist(), translation_metrics(vocabulary)
    sample = "".join(truth[:1000])
    unspaced = len(UNSPACED.findall(sample)) > MOSTLY_UNSPACED * len(sample)
    bleu = metrics.BLEU(force=True, tokenize="char" if unspaced else "13a")
    sums: Sums = {
        "bleu_counts": np.array(bleu._extract_corpus_statistics(guesses, [truth])),
        "chrf_counts": np.array(metrics.CHRF()._extract_corpus_statistics(guesses, [truth])),
        "correct": np.array(list(map(str.__eq__, guesses, truth)), int),
        "texts": np.ones(len(truth), int),
        "targets": likelihood.units if likelihood else np.ones(len(truth), int),
    }
    answers = pa.table({"guess": pa.array(guesses, pa.string())})
    if likelihood is None:
        return Evaluation(found, sums, np.zeros(0), answers)
    sums["loss"] = likelihood.by_text
    return Evaluation((*found, PERPLEXITY), sums, likelihood.losses, answers)
