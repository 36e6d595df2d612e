"""Tokens a second, as ratios between jobs that take turns in one process."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import get_args

import baseline
import numpy as np
import torch
from workspace import seconds, workspace

from nextword.corpus.text.codec import END
from nextword.model.devices import training_dtype
from nextword.model.encoder import Architecture
from nextword.model.network import LanguageModel
from nextword.model.predictor import Predictor
from nextword.model.softmax import Candidates
from nextword.project.layout import TOKENS
from nextword.project.params import Cell, Entry, Run
from nextword.tasks.language import LANGUAGE
from nextword.tasks.language_recipe import BASE_READ, choose_recipe
from nextword.tokens.batching import shuffled_windows
from nextword.tokens.store import Store, load_store
from nextword.tokens.texts import Texts
from nextword.training.loop import train
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display

ROUNDS = 3
TRAIN_TOKENS = 160_000  # just enough for full-sized batches

# What is done once a run would count for too much in runs as short as these.
STEPS_ALONE = replace(
    LANGUAGE,
    initialize=lambda *_: None,
    validate=lambda *_: {"loss": 1, "targets": 1},
    finish=lambda *_: None,
)

Job = Callable[[], object]


def throughput(corpus: Path, device: torch.device, mixed: bool) -> None:
    with workspace() as project:
        project.configure(corpus, "ptb")
        project.stage("normalize")
        project.stage("vocab")
        whole = load_store(project.root / TOKENS)

    def first(tokens: int) -> Store:
        """On a GPU, a part would be over too soon to time."""
        return replace(whole, train=_head(whole.train, tokens)) if device.type == "cpu" else whole

    store = first(TRAIN_TOKENS)
    lstm = choose_recipe(Entry(cell="lstm", epochs=1, mixed_precision=mixed), BASE_READ)

    def training(store: Store, **changes: object) -> Job:
        run = lstm.model_copy(update=changes)
        return partial(
            train, STEPS_ALONE, store, run, ProcessGroup(device), Display("", quiet=True)
        )

    independent = replace(store, train=replace(store.train, stream=False))
    jobs = {"lstm": training(store), "lstm, independent texts": training(independent)}
    jobs |= {cell: training(store, cell=cell) for cell in ("gru", "rnn")}
    rates = _compare("Training, default size", jobs, store.train.size)
    _report_efficiency(store, lstm, rates["lstm"], device)

    wide = {"embedding": 256, "units": 384, "batch_tokens": 2048}
    longer = first(210_000)
    jobs = {cell: training(longer, cell=cell, **wide) for cell in ("lstm", "gru", "rnn")}
    rates = _compare("Training, 384 units", jobs, longer.train.size)
    _report_efficiency(longer, lstm.model_copy(update=wide), rates["lstm"], device)

    jobs = {f"{words:,} words": training(_zipf(store, words)) for words in (10_000, 44_000)}
    _compare("Training by vocabulary, on words drawn by Zipf's law", jobs, store.train.size)

    size = {"embedding": baseline.WIDTH, "units": baseline.WIDTH, "layers": baseline.LAYERS}
    batch = {"seq_len": baseline.STEPS, "batch_tokens": baseline.ROWS * baseline.STEPS}
    short = first(71_000)
    ids = torch.tensor(short.train.ids.astype(np.int64), device=device)
    for cell in get_args(Cell) if device.type == "cuda" else ["lstm"]:
        model = baseline.Baseline(len(store.vocabulary), cell).to(device)
        jobs = {"baseline": partial(baseline.train_epoch, model, ids, 1.0)}
        jobs["nextword"] = training(short, cell=cell, **size, **batch)
        _compare(f"Training at the baseline's size and batch, {cell}", jobs, short.train.size)

    shape = Architecture.of(lstm.model_copy(update=size), len(store.vocabulary))
    network, model = LanguageModel(shape).to(device), baseline.Baseline(shape.words).to(device)
    valid = _head(whole.valid, 30_000)
    ids = torch.tensor(valid.ids.astype(np.int64), device=device)

    def exact(texts: Texts) -> Job:
        return lambda: Predictor(network).score(texts)

    jobs = {
        "baseline, 10 streams": partial(baseline.perplexity, model, ids),
        "nextword, one stream": exact(valid),
        "nextword, independent texts": exact(replace(valid, stream=False)),
    }
    _compare("Evaluation at the baseline's size", jobs, valid.size)


def _compare(title: str, jobs: dict[str, Job], tokens: int) -> dict[str, float]:
    rounds = [{name: _seconds(job) for name, job in jobs.items()} for _ in range(ROUNDS)]
    rates = {name: tokens / median(times[name] for times in rounds) for name in jobs}
    print(title)
    for name, rate in rates.items():
        print(f"  {name:<30}{rate:>10,.0f} tokens/s{rate / next(iter(rates.values())):>7.2f}")
    return rates


def _seconds(job: Job) -> float:
    def to_the_end() -> None:
        job()
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    return seconds(to_the_end)


def _report_efficiency(store: Store, run: Run, rate: float, device: torch.device) -> None:
    """A step's matrix products, forward and backward, against the best that the device does."""
    random = np.random.default_rng(0)
    candidates = Candidates(store.vocabulary.counts)
    windows = shuffled_windows(store.train, run.batch_tokens, run.seq_len, random)
    words = median(len(candidates.draw(store.train.read(w).targets, random)[0]) for w in windows)
    network = LanguageModel(Architecture.of(run, len(store.vocabulary)))
    matrices = (
        sum(p.numel() for p in network.parameters() if p.ndim > 1) - network.embedding.numel()
    )
    useful = 6 * (matrices + words * run.embedding) * rate
    square = torch.randn(2048, 2048, device=device).to(training_dtype(device, run.mixed_precision))
    peak = 2 * 2048**3 / min(_seconds(lambda: square @ square) for _ in range(10))
    print(
        f"  the LSTM's step does {useful / 1e9:,.0f} GFLOP/s, {useful / peak:.0%} of the "
        f"{peak / 1e9:,.0f} of a large product in {square.dtype}"
    )


def _head(texts: Texts, targets: int) -> Texts:
    last = texts.bounds[np.searchsorted(texts.bounds, targets)]
    return replace(texts, ids=texts.ids[: last + 1])


def _zipf(store: Store, words: int) -> Store:
    counts = np.r_[[0] * END, 10**7 // np.arange(1, words + 1)]
    ids = np.random.default_rng(0).choice(
        len(counts), len(store.train.ids), p=counts / counts.sum()
    )
    vocabulary = replace(store.vocabulary, words=list(map(str, counts)), counts=counts)
    return Store(vocabulary, replace(store.train, ids=ids), store.valid)
