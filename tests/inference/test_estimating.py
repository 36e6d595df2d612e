import numpy as np
import pytest
import torch

from nextword import Model
from nextword.inference import estimating
from nextword.synthetic import markov_store

from support import at_work, fit, prose, prose_store, random_model, small_run


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    settings = {"SIZES": (200,), "SAMPLED_TOKENS": 8000, "CHECKED_TOKENS": 1000, "STEPS": 300}
    for name, value in settings.items():
        monkeypatch.setattr(estimating, name, value)
    monkeypatch.setattr(estimating, "user_cache_path", lambda name: tmp_path / "cache")


def surprisals(model, texts, **options):
    return np.concatenate([each.surprisals for each in model.score_all(texts, **options)])


@pytest.mark.parametrize("kind", ["words", "pieces"])
def test_fast_scores_are_close_and_the_fit_is_kept(tmp_path, monkeypatch, kind):
    if kind == "words":
        store = markov_store(words=600, texts=1500, seed=0)[0]
        texts = [store.vocabulary.to_text(ids) for ids in np.array_split(store.valid.ids, 50)]
    else:
        store, texts = prose_store(tmp_path), prose(50, 1)
    model = at_work(fit(store, small_run(epochs=1))[0])
    with torch.inference_mode():  # as a caller may have it
        fast = surprisals(model, texts, fast=True)
    errors = fast - surprisals(model, texts)
    assert 1e-4 < np.sqrt(np.mean(errors**2)) < 0.05
    assert abs(errors.mean()) < 0.005

    def again():
        return surprisals(Model(model.ensemble, model.vocabulary), texts, fast=True).tolist()

    (kept,) = (tmp_path / "cache").iterdir()
    kept.write_bytes(b"damaged")
    assert again() == fast.tolist()
    monkeypatch.setattr(estimating, "_small_layer", None)
    assert again() == fast.tolist()


def test_where_no_small_layer_will_do_fast_is_exact(tmp_path, monkeypatch):
    monkeypatch.setattr(estimating, "GOOD_ENOUGH", 0)
    model = random_model(tmp_path, words=" ".join(f"w{number}" for number in range(500)))
    assert model.score("w1 w400", fast=True) == model.score("w1 w400")
