"""Small labelled corpora, and classifiers and taggers of them, made by the real stages."""

import csv
import random

import pyarrow.parquet as pq
import torch

from nextword.corpus.labelled_splits import prepare_labelled
from nextword.corpus.normalized import SPLITS
from nextword.inference.labellers_at_work import Classifier, Tagger
from nextword.project.params_file import validate
from nextword.tasks.answering import Answerer
from nextword.tasks.registry import TASKS
from nextword.tokens.labelled_store import build_labelled_store, load_labelled_store

from support import run_project, sentences, small_run

SMALL = {
    "embedding": 16,
    "units": 12,
    "epochs": 8,
    "learning_rate": 0.02,
    "dropout": 0,
    "batch_tokens": 200,
    "device": "cpu",
}


def reviews(count, seed=0):
    """The label is that of the verb."""
    kinds = {"follows": "near", "greets": "kind", "admires": "kind", "feeds": "kind"}
    return [(text, kinds.get(text.split()[3], "cold")) for text in sentences(count, seed)]


def tagged(count, seed=0):
    """Who acts can be told only by reading on, as some sentences have no verb."""
    choice, found = random.Random(seed).choice, []
    for words in map(str.split, sentences(count, seed)):
        tags = ["B-WHO", "I-WHO", "I-WHO", "O", "B-WHOM", "I-WHOM", "I-WHOM"]
        tags += ["O"] * (len(words) - len(tags))
        found.append(choice([(words, tags), (words, tags), (words[:3], ["O"] * 3)]))
    return found


def write_csv(path, rows, header=("text", "label")):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows] if header else rows)
    return path


def write_conll(path, texts, gap=" "):
    blocks = ("".join(f"{w}{gap}{t}\n" for w, t in zip(*each, strict=True)) for each in texts)
    path.write_text("\n".join(blocks))
    return path


def prepared(path, task="classify", **corpus):
    """The normalize stage's account, and each split's rows."""
    params, folder = (
        validate({"task": task, "corpus": corpus}, "params"),
        path.parent / "normalized",
    )
    account = prepare_labelled(path, params, folder)
    return account, {s: pq.read_table(folder / f"{s}.parquet").to_pylist() for s in SPLITS}


def write_corpus(folder, task):
    if task == "tag":
        return write_conll(folder / "corpus.conll", tagged(500))
    return write_csv(folder / "corpus.csv", reviews(500))


def labelled_store(folder, task):
    prepared(write_corpus(folder, task), task)
    build_labelled_store(task, folder / "normalized", folder / "tokens", validate({}, "").vocab)
    return load_labelled_store(folder / "tokens")


def random_labeller(store, task, **changes):
    torch.manual_seed(0)
    run = small_run(**{"embedding": 6, "units": 5, "bidirectional": True} | changes)
    network = TASKS[task].network(run, store.vocabulary).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(0.3 * torch.randn_like(parameter))
    kind = Tagger if task == "tag" else Classifier
    return kind(Answerer(network, store.vocabulary), store.vocabulary)


def run_stages(folder, task, stages, **models):
    corpus = {"path": write_corpus(folder, task).name}
    entries = {name: SMALL | {"cell": "lstm"} | own for name, own in models.items()}
    return run_project(folder, stages, task=task, corpus=corpus, models=entries)
