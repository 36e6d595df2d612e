import sys
import threading
import types

import pytest

from nextword.synthetic import markov_store
from nextword.training.checkpoint import Checkpoint, claim_checkpoint
from nextword.training.cleanup import discard_finished_checkpoints
from nextword.training.team import Team

from support import CPU, fit, small_run


def claim(folder, run=None, data="data"):
    return claim_checkpoint(folder, run or small_run(), data, Team(CPU))


def test_other_params_data_or_code_get_another_checkpoint(tmp_path, monkeypatch):
    def path(*arguments):
        with claim(tmp_path, *arguments) as checkpoint:
            return checkpoint.path

    module = types.ModuleType("nextword.edited")
    module.__file__ = str(tmp_path / "edited.py")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    (tmp_path / "edited.py").write_text("before")
    paths = [path(), path(small_run(clip=2)), path(None, "other data")]
    assert path() == paths[0]
    (tmp_path / "edited.py").write_text("after")
    assert len({*paths, path()}) == 4


def test_a_second_run_waits_for_the_first(tmp_path, monkeypatch):
    events, waiting = [], threading.Event()
    monkeypatch.setattr("builtins.print", lambda *words, **options: waiting.set())

    def second():
        with claim(tmp_path):
            events.append("second starts")

    thread = threading.Thread(target=second)
    with claim(tmp_path):
        thread.start()
        assert waiting.wait(30)
        events.append("first ends")
    thread.join()
    assert events == ["first ends", "second starts"]


def test_only_a_finished_runs_checkpoint_is_discarded(tmp_path):
    def interrupted():
        with claim(tmp_path, data="unfinished") as checkpoint:
            checkpoint.save({})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    unfinished = list(tmp_path.glob("*.pt"))
    with claim(tmp_path) as checkpoint:
        checkpoint.save({})
    discard_finished_checkpoints(tmp_path)
    assert list(tmp_path.glob("*.pt")) == unfinished != []


@pytest.mark.parametrize("stream", [False, True])
def test_resuming_from_any_step_ends_with_the_same_weights(tmp_path, stream):
    class KeepingAll(Checkpoint):
        def save(self, snapshot):
            Checkpoint(tmp_path / f"{snapshot['history']['step']}.pt").save(snapshot)

    store, _ = markov_store(words=10, texts=10, seed=0, stream=stream)
    run = small_run(embedding=4, units=4, seq_len=16, dropout=0.2)
    model, history = fit(store, run, KeepingAll(tmp_path / "none.pt", every_seconds=0))
    (tmp_path / "3.pt").write_bytes(b"damaged")
    whole = (tmp_path / "4.pt").read_bytes()
    weights = Checkpoint(tmp_path / "4.pt").load()["weights"]["embedding"].numpy().tobytes()
    (tmp_path / "4.pt").write_bytes(whole.replace(weights, bytes(len(weights))))
    for step in range(1, history.step + 1):
        resumed, its_history = fit(store, run, Checkpoint(tmp_path / f"{step}.pt"))
        assert resumed.network.embedding.equal(model.network.embedding)
        assert its_history.curve == history.curve
