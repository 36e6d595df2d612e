"""Small corpora, stores and models for the tests to work on."""

import json
import random
import re
import shlex
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from nextword.commands.presets import render
from nextword.corpus.cleaning import batches
from nextword.corpus.normalized import SPLITS, SplitWriter, read_split, write_rules
from nextword.corpus.text.codec import END
from nextword.decoding.ensemble import Ensemble
from nextword.inference.api import Model
from nextword.model.encoder import Architecture
from nextword.model.folder import TrainedModel
from nextword.model.network import LanguageModel
from nextword.model.predictor import Predictor
from nextword.project.params import NormalizeParams, Run, VocabParams
from nextword.project.params_file import validate
from nextword.stages import params_in_force
from nextword.tasks.language import LANGUAGE
from nextword.tokens.store import build_store, load_store
from nextword.tokens.texts import Texts
from nextword.training.loop import train
from nextword.training.process_group import ProcessGroup
from nextword.training.progress import Display

ROOT = Path(__file__).parent.parent
CELLS = ("rnn", "gru", "lstm")
CONNECTIONS = ("plain", "residual", "highway", "dense")
PROSE = {"tokenizer": "subwords", "collapse_spaces": "lines"} | dict.fromkeys(
    ("lowercase", "split_hyphens", "strip_punctuation"), False
)
TRAINING = "normalize vocab train"
PIPELINE = "check normalize vocab ngram train evaluate generate analyze report"
CPU = torch.device("cpu")
NEXTWORD = [sys.executable, "-c", "from nextword.cli import main; main()"]  # in a new process


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def sentences(count, seed=0):
    choice = random.Random(seed).choice
    adjectives = "old young quiet zesty green tall clever sleepy".split()
    nouns = "quokka sailor baker heron clerk fox miller judge".split()
    verbs = "follows greets paints ignores feeds admires".split()

    def phrase():
        return f"{choice(['the', 'a'])} {choice(adjectives)} {choice(nouns)}"

    return [
        f"{phrase()} {choice(verbs)} {phrase()}{choice(['', ' today', ' near ' + phrase()])}"
        for _ in range(count)
    ]


def prose(count, seed=0):
    """With capitals, punctuation, line breaks and words that never recur."""
    choice = random.Random(seed).choice
    shapes = ["{}, said {}.", "“{}!” cried {}.", "{};\n{} didn't.", "{} (café {})"]
    syllables = "ba de ki lo mu na".split()
    return [
        choice(shapes).format(each.capitalize(), "".join(map(choice, [syllables] * 4)).title())
        for each in sentences(count, seed)
    ]


def write_normalized(folder, train, valid, test, **rules):
    folder.mkdir(parents=True, exist_ok=True)
    write_rules(folder, NormalizeParams(**rules))
    for split, texts in zip(SPLITS, (train, valid, test), strict=True):
        with SplitWriter(folder, split) as writer:
            for batch in batches(texts):
                writer.write(pa.table({"text": batch}))
    return folder


def read_normalized(folder):
    return {
        split: [text for batch in read_split(folder, split) for text in batch.to_pylist()]
        for split in SPLITS
    }


def make_store(folder, train, valid, test, limits=None, **rules):
    write_normalized(folder / "normalized", train, valid, test, **rules)
    build_store(folder / "normalized", folder / "tokens", limits or VocabParams(min_count=1))
    return load_store(folder / "tokens")


def texts_of(rows, stream=False):
    return Texts(np.array([END, *(word for row in rows for word in (*row, END))]), stream)


def random_network(cell="lstm", words=20, layers=1, tied=True, dropout=0.0, connection="plain"):
    torch.manual_seed(0)
    shape = Architecture(cell, words, 6, 8, layers, tied, dropout, connection, gate=4 * tied)
    network = LanguageModel(shape)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(0.3 * torch.randn_like(parameter))
    return network.eval()


def at_work(trained):
    return Model(Ensemble(Predictor(trained.network)), trained.vocabulary)


def random_model(folder, cell="lstm", words="a b c d ab abc", layers=1, **rules):
    vocabulary = make_store(folder, [words], [words], [words], **rules).vocabulary
    return at_work(TrainedModel(random_network(cell, len(vocabulary), layers), vocabulary))


def prose_store(folder, **rules):
    splits = prose(600), prose(40, 1), prose(40, 2)
    return make_store(folder, *splits, VocabParams(max_word=400), **PROSE | rules)


def small_run(**changes):
    model = {"cell": "lstm", "embedding": 32, "units": 48, "dropout": 0, "device": "cpu"}
    recipe = {"epochs": 2, "seq_len": 32, "batch_tokens": 1024}
    return Run(**model | recipe | {"learning_rate": 0.005, "weight_decay": 0.05} | changes)


def fit(store, run, checkpoint=None):
    network, history = train(
        LANGUAGE, store, run, ProcessGroup(CPU), Display("model", quiet=True), checkpoint
    )
    return TrainedModel(network, store.vocabulary), history


def run_project(folder, stages, **values):
    """Some stages, in this process. `values` are those of params.yaml."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(render(validate(values, "params.yaml")))
    with chdir(folder):
        params = params_in_force()
        for stage in stages.split():
            per_model = stage in ("train", "evaluate", "generate", "analyze")
            for arguments in [[name] for name in params.models] if per_model else [[]]:
                import_module(f"nextword.stages.{stage}").main(params, *arguments)
    return folder


def read_metrics(project, name):
    return json.loads((project / f"metrics/{name}.json").read_text())


def records(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def run_examples(page, command, old="", new=""):
    """A page's `nextword` commands and its Python, in the current folder."""
    lines = "".join(code_blocks(ROOT / "docs" / page, "sh")).replace(old, new).splitlines()
    ours = [line.partition(" > ")[0] for line in lines if line.startswith("nextword")]
    assert ours
    for line in ours:
        assert command(*shlex.split(line, comments=True)[1:])
    exec("".join(code_blocks(ROOT / "docs" / page, "python")), {})
