"""Training a saved model further."""

import json
import math
import shutil
from contextlib import chdir

import pytest
import torch

import nextword
from nextword.model.folder import load_model
from nextword.model.inheritance import inherit, on_vocabulary
from nextword.project.errors import NextwordError
from nextword.project.files import digest
from nextword.project.params_file import load_params
from nextword.stages import params_in_force
from nextword.tasks.registry import TASKS
from nextword.training.job import Job
from nextword.training.process_group import ProcessGroup

from labelled_corpora import write_corpus
from paired_corpora import TINY, pairs, write_parallel
from sandbox import Project
from support import CPU, PIPELINE, TRAINING, at_work, run_project, sentences

SHAPE = {"cell": "gru", "embedding": 16, "units": 24, "layers": 2, "connection": "residual"}
OLD = sentences(900)
NEW = [text.replace("fox", "foxes").replace("judge", "Zebra") for text in sentences(200, seed=9)]


def language(folder, stages, texts, **values):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "corpus.txt").write_text("\n".join(texts))
    return run_project(folder, stages, corpus={"path": "corpus.txt"}, **values)


def child(folder, parent, stages=TRAINING, texts=NEW, models=None, **values):
    train = {"start_from": str(parent), "device": "cpu", "epochs": 1}
    models = models or {"gru": {"cell": "gru"}}
    return language(folder, stages, texts, train=train, models=models, **values)


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    models = {"gru": SHAPE | {"epochs": 3, "device": "cpu"}}
    folder = tmp_path_factory.mktemp("parent")
    language(folder, TRAINING, OLD, models=models, normalize={"lowercase": False})
    return folder / "data/models/gru"


@pytest.fixture(scope="module")
def project(tmp_path_factory, parent):
    before = digest(parent)
    models = {"gru": {"cell": "gru"}, "scratch": SHAPE | {"start_from": None}}
    found = child(tmp_path_factory.mktemp("child"), parent, PIPELINE, models=models)
    assert digest(parent) == before
    return found


def test_shape_rules_and_words_are_taken_over(project, parent):
    ours, theirs = load_model(project / "data/models/gru"), load_model(parent)
    assert ours.network.architecture.connection == "residual"
    assert ours.vocabulary.rules == theirs.vocabulary.rules
    assert set(ours.vocabulary.words) == {*theirs.vocabulary.words, "foxes", "Zebra"}
    assert [each.digest for each in ours.ancestry] == [digest(parent)]
    assert load_model(project / "data/models/scratch").ancestry == ()


def test_the_report_has_the_parent_as_a_row(project, parent):
    page = (project / "metrics/comparison.md").read_text()
    rows = [line.split("|") for line in page.splitlines() if line.startswith("| ")][2:6]
    found = {row[1].strip(): float(row[3].split()[0]) for row in rows}
    assert list(found) == ["ngram", "parent", "gru", "scratch"]
    assert found["gru"] < 0.8 * found["parent"]
    assert f"gru started from the model {digest(parent)[:12]}" in page
    assert "no sign that a parent has trained on the held-out" in page


def test_on_the_new_vocabulary_the_parent_only_shares_out_its_unknown_word(project, parent):
    vocabulary, old = load_model(project / "data/models/gru").vocabulary, load_model(parent)
    plain, widened = at_work(old), at_work(on_vocabulary(old, vocabulary))
    text = "the foxes greets a judge"
    expected = plain.score(text).surprisals
    counts = vocabulary.counts[vocabulary.encode(["foxes", "Zebra", "<unk>"])].clip(min=1)
    expected[1] -= math.log(counts[0] / counts.sum())
    assert widened.score(text).surprisals == pytest.approx(expected, abs=1e-4)


def test_old_words_keep_their_vectors_and_a_new_one_starts_near_its_relatives(project, parent):
    new, old = load_model(project / "data/models/gru"), load_model(parent)
    inherit(new.network, new.vocabulary, old)
    ours = new.network.embedding[new.vocabulary.encode(["judge", "foxes"])]
    old_ids = old.vocabulary.encode(["judge", "<unk>", "follows"])
    judge, unknown, follows = old.network.embedding[old_ids]
    assert torch.equal(ours[0], judge)
    assert not torch.equal(ours[1], unknown)
    new.vocabulary.words[new.vocabulary.ids["foxes"]] = "followers"
    inherit(new.network, new.vocabulary, old)
    moved = new.network.embedding[new.vocabulary.words.index("followers")] - unknown
    assert torch.cosine_similarity(moved, follows - old.network.embedding.mean(0), dim=0) > 0.5


def test_a_word_that_only_the_parent_has_seen_can_still_be_written(project):
    model = nextword.load(project / "data/models/gru")
    wild = nextword.Decoding(samples=200, temperature=2)
    assert any("judge" in each.words for each in model.generate("", wild, seed=0).continuations)


def test_auto_is_gentler(project):
    ours, scratch = (
        json.loads((project / f"data/training/{name}.json").read_text())["run"]["learning_rate"]
        for name in ("gru", "scratch")
    )
    assert ours < scratch / 2


def test_an_ancestor_that_has_seen_the_held_out_text_gives_no_verdict(project, tmp_path):
    (tmp_path / "splits").mkdir()
    for name, texts in {"train": NEW, "valid": OLD[:60], "test": OLD[60:120]}.items():
        (tmp_path / f"splits/{name}.txt").write_text("\n".join(text + "!" for text in texts))
    train = {"start_from": str(project / "data/models/gru"), "device": "cpu", "epochs": 1}
    run_project(
        tmp_path, PIPELINE, corpus={"path": "splits"}, train=train, models={"g": {"cell": "gru"}}
    )
    page = (tmp_path / "metrics/comparison.md").read_text()
    assert page.startswith("No verdict")
    assert "g's grandparent has trained on about" in page


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"model": {"units": 25}}, "model.units is 25, but the parent in train.start_from has 24"),
        (
            {"normalize": {"tokenizer": "nltk"}},
            "normalize.tokenizer is nltk, but .* has whitespace",
        ),
        (
            {"models": {"lstm": {"cell": "lstm"}}},
            "models.lstm.cell is lstm, but the parent's is gru",
        ),
        ({"models": {"a": {"cell": "gru", "layers": 3}}}, "models.a.layers is 3"),
        ({"models": {"a": {"cell": "gru", "start_from": "nowhere"}}}, "no model at .*nowhere"),
        ({"models": {"a": {"cell": "gru", "start_from": "data/models/a"}}}, "deletes and rewrites"),
        ({"task": "translate"}, "for the task language, but task is translate"),
    ],
)
def test_a_contradiction_is_named(tmp_path, parent, values, message):
    with pytest.raises(NextwordError, match=message):
        child(tmp_path, parent, "", **values)


def test_a_changed_parent_reruns_the_stage_and_voids_its_checkpoint(project, parent, tmp_path):
    def keys():
        child(tmp_path / "child", copy, "check")
        with chdir(tmp_path / "child"):
            checkpoint = Job.load(params_in_force(), ProcessGroup(CPU)).checkpoint_path("gru")
        return checkpoint, (tmp_path / "child/data/code/train").read_text()

    copy = shutil.copytree(parent, tmp_path / "parent")
    child(tmp_path / "child", copy, "normalize vocab")
    before = keys()
    assert keys() == before
    shutil.copytree(project / "data/models/gru", copy, dirs_exist_ok=True)
    assert all(one != other for one, other in zip(keys(), before, strict=True))


def test_the_option_copies_a_model_that_the_pipeline_would_replace(parent, command, tmp_path):
    shutil.copytree(parent, tmp_path / "data/models/gru")
    with chdir(language(tmp_path, "", NEW)):
        command("preset", "--start-from", "data/models/gru")
        assert list(params_in_force().models) == ["gru"]
    assert digest(tmp_path / load_params(tmp_path / "params.yaml").train.start_from) == digest(
        parent
    )


def test_a_parent_of_another_task_is_refused_before_any_file_is_written(parent, command, tmp_path):
    options = "--preset", "translate", "--start-from", str(parent)
    error = command("init", str(tmp_path / "new"), *options, status=1)
    assert "for the task language, but task is translate" in error
    assert not (tmp_path / "new").exists()
    with chdir(run_project(tmp_path, "", task="translate")):
        before = digest(tmp_path)
        assert command("preset", "--start-from", str(parent), status=1) == error
        assert digest(tmp_path) == before


def test_a_parent_of_version_1_starts_as_it_was_and_new_text_stays_private(tmp_path):
    folder = Project.released(tmp_path, "62cac96").root / "data/models/gru"
    project = child(tmp_path / "child", folder, PIPELINE)
    new, old = load_model(project / "data/models/gru"), load_model(folder)
    assert (new.vocabulary.rules.version, new.vocabulary.rules.placeholders) == (1, True)
    assert "cannot be known" in (project / "metrics/comparison.md").read_text()
    inherit(new.network, new.vocabulary, old, spelled=False)
    text = " ".join(old.vocabulary.words[4:12])
    assert at_work(new).score(text).surprisals == pytest.approx(
        at_work(old).score(text).surprisals, abs=1e-4
    )


@pytest.mark.parametrize("task", ["classify", "tag"])
@pytest.mark.slow
def test_a_labeller_starts_from_a_language_model_and_from_its_own_kind(tmp_path, parent, task):
    def trained(name, start):
        (folder := tmp_path / name).mkdir()
        entry = {"cell": "gru", "start_from": str(start), "epochs": 1, "device": "cpu"}
        corpus = {"path": write_corpus(folder, task).name}
        run_project(folder, PIPELINE, task=task, corpus=corpus, models={"gru": entry})
        return folder / "data/models/gru"

    first = trained("first", parent)
    model, old = load_model(first), load_model(parent)
    assert "| parent" not in (tmp_path / "first/metrics/comparison.md").read_text()
    inherit(model.network, model.vocabulary, old)
    ours, theirs = (
        m.network.embedding[m.vocabulary.encode(["fox", "heron"])] for m in (model, old)
    )
    torch.testing.assert_close(ours[0] - ours[1], theirs[0] - theirs[1])
    second = load_model(trained("second", first))
    assert [each.task for each in second.ancestry] == [task, "language"]
    assert "| parent" in (tmp_path / "second/metrics/comparison.md").read_text()
    assert_starts_as_its_parent(second, load_model(first), tmp_path / "second")


def test_a_translator_starts_from_its_own_kind(tmp_path):
    def trained(name, count, **more):
        write_parallel(tmp_path / name / "pairs", pairs(count))
        corpus = {"path": "pairs", "column": "xx", "target": "en"}
        models = {"lstm": TINY | {"epochs": 1} | more}
        run_project(tmp_path / name, TRAINING, task="translate", corpus=corpus, models=models)
        return tmp_path / name / "data/models/lstm"

    first = trained("first", 200)
    second = trained("second", 100, start_from=str(first))
    assert_starts_as_its_parent(load_model(second), load_model(first), tmp_path / "second")


def assert_starts_as_its_parent(model, parent, project):
    inherit(model.network, model.vocabulary, parent)
    ours, theirs = (
        TASKS[model.task].evaluate(each, project / "data/normalized", "valid").losses
        for each in (model, parent)
    )
    assert ours == pytest.approx(theirs, abs=1e-3)
