"""The language model's task: predict each word from the words before it."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from torch import Tensor, nn

from nextword.baselines.kneser_ney import Ngram, within
from nextword.baselines.ngram_folder import save_ngram
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.metrics import PERPLEXITY
from nextword.evaluation.next_words import evaluate_next_words
from nextword.model.affixes import Affixes
from nextword.model.encoder import Architecture
from nextword.model.folder import TrainedModel
from nextword.model.network import LanguageModel
from nextword.model.predictor import Predictor
from nextword.model.recurrent import State
from nextword.model.softmax import Candidates, full_loss, sampled_loss
from nextword.project.params import Params, Run
from nextword.tasks.language_recipe import base_for, choose_recipe, step_tokens
from nextword.tasks.task import Baseline, Batches, Task
from nextword.tokens.batching import sample_windows, shuffled_windows
from nextword.tokens.overlap import seen_targets
from nextword.tokens.store import Store, load_store
from nextword.tokens.texts import Batch, Integers, Window
from nextword.tokens.vocabulary import Vocabulary

VALIDATION_TARGETS = 20_000
CALIBRATION_TARGETS = 6000
SWAPS_PER_DROPOUT = 0.15
WITHOUT_LABEL = 0.1  # of the rows


class WordLoss(nn.Module):
    smoothing = 0.0

    def __init__(self, network: LanguageModel, vocabulary: Vocabulary, run: Run) -> None:
        super().__init__()
        self.network = network
        self.candidates = Candidates(vocabulary.counts) if run.softmax == "sampled" else None

    def of_features(
        self, features: Tensor, targets: Integers, random: np.random.Generator
    ) -> Tensor:
        if self.candidates is None:
            return full_loss(self.network, features, targets, self.smoothing)
        drawn = self.candidates.draw(targets, random)
        return sampled_loss(self.network, features, drawn, self.smoothing)


class NextWordLoss(WordLoss):
    """Teacher forcing: the summed loss of predicting each true word from the true words before."""

    def __init__(self, network: LanguageModel, store: Store, run: Run) -> None:
        super().__init__(network, store.vocabulary, run)
        self.texts = store.train

    def forward(
        self, window: Window, state: State | None, random: np.random.Generator
    ) -> tuple[Tensor, State]:
        swaps = SWAPS_PER_DROPOUT * self.network.dropout.p
        batch = swap_words(self.texts.read(window), swaps, random)
        if batch.conditions is not None:  # so that it can do without a label too
            is_given = random.random(len(window.starts)) >= WITHOUT_LABEL
            batch = replace(batch, conditions=batch.conditions * is_given)
        features, after = self.network.read(batch, None if window.fresh else state)
        return self.of_features(features, batch.targets, random), after.detach()


def swap_words(batch: Batch, share: float, random: np.random.Generator) -> Batch:
    """Misread some inputs as other words of the batch, so that no long phrase is learnt by rote."""
    if not share or not len(batch.targets):
        return batch
    others = random.choice(batch.targets, batch.inputs.shape)
    inputs = np.where(random.random(others.shape) < share, others, batch.inputs)
    return replace(batch, inputs=inputs)


def new_network(
    run: Run, vocabulary: Vocabulary, kind: type[LanguageModel] = LanguageModel
) -> LanguageModel:
    network = kind(Architecture.of(run, len(vocabulary), conditions=len(vocabulary.labels)))
    network.affixes = Affixes(vocabulary.words, run.embedding)
    return network


def initialize(network: LanguageModel, store: Store) -> None:
    from nextword.model.cooccurrence import cooccurrence_vectors  # only training needs scipy

    vectors = cooccurrence_vectors(store.train.ids, *network.embedding.shape)
    network.initialize(vectors, store.vocabulary.counts)


def batches(store: Store, run: Run) -> Batches:
    size = step_tokens(run.batch_tokens, run.seq_len, store.train.size)
    epoch = partial(shuffled_windows, store.train, size, run.seq_len)
    uniform, pieces = math.log(store.vocabulary.predicted_words), store.vocabulary.pieces_a_word
    return Batches(store.train.size, size, epoch, uniform, targets_a_unit=pieces)


def validate(network: LanguageModel, store: Store, rank: int, processes: int) -> dict[str, float]:
    windows = sample_windows(store.valid, VALIDATION_TARGETS, batch_tokens=2048, seq_len=64)
    predictor, shares = Predictor(network), (each.share(rank, processes) for each in windows)
    readings = list(predictor.read(store.valid, shares))
    ids, places = store.valid.ids, np.concatenate([each.places for each in readings])
    words = store.vocabulary.begin_units(ids[places], ids[places + 1]).sum()
    return {"loss": predictor.score_readings(readings).loss, "targets": float(words)}


def finish(network: LanguageModel, store: Store) -> None:
    from nextword.model.calibration import calibrate

    windows = sample_windows(store.valid, CALIBRATION_TARGETS, batch_tokens=1024, seq_len=64)
    calibrate(network, store.valid, windows, store.vocabulary.counts)


def evaluate(model: TrainedModel, normalized: Path, split: str) -> Evaluation:
    return evaluate_next_words(Predictor(model.network).score, model.vocabulary, normalized, split)


def baseline(store: Store, params: Params) -> Baseline:
    counted = within(store.train, params.ngram.max_tokens)
    ngram = Ngram.fit(counted, len(store.vocabulary), params.ngram.order)
    seen = partial(seen_targets, store.train, tokens_a_word=store.vocabulary.tokens_a_word)
    measure = partial(evaluate_next_words, ngram.score, store.vocabulary, seen=seen)
    return Baseline(ngram.size, counted.size, measure, partial(save_ngram, ngram, store.vocabulary))


LANGUAGE = Task(
    name="language",
    target=lambda vocabulary: f"a {vocabulary.unit} or a text's end",
    load_store=load_store,
    metric=lambda vocabulary: PERPLEXITY,
    settle=lambda entry, store: choose_recipe(entry, store.train.size, base_for(store.vocabulary)),
    network=new_network,
    initialize=initialize,
    batches=batches,
    loss=NextWordLoss,
    validate=validate,
    finish=finish,
    evaluate=evaluate,
    baseline=baseline,
)
