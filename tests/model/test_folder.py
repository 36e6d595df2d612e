import json
import shutil

import pytest
import torch

from nextword.model.folder import TrainedModel, load_model, save_model
from nextword.project.errors import NextwordError

from support import make_store, random_network

FILES = [
    "config.json",
    "rules.json",
    "seen.bin",
    "spelling.parquet",
    "vocab.parquet",
    "weights.safetensors",
]


@pytest.fixture
def model(tmp_path):
    vocabulary = make_store(tmp_path, ["a B c"], ["a"], ["a"], lowercase=False).vocabulary
    model = TrainedModel(random_network("gru", len(vocabulary), layers=2, tied=False), vocabulary)
    save_model(model, tmp_path / "model")
    return model


def test_a_model_loads_alone(tmp_path, model):
    shutil.rmtree(tmp_path / "tokens")
    loaded = load_model((tmp_path / "model").rename(tmp_path / "moved"))
    torch.testing.assert_close(
        loaded.network.state_dict(), model.network.state_dict(), atol=0, rtol=0
    )
    assert loaded.vocabulary.words == model.vocabulary.words
    assert not loaded.vocabulary.rules.lowercase
    assert sorted(path.name for path in (tmp_path / "moved").iterdir()) == FILES


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_model_is_a_clear_error(tmp_path, model, name):
    path = tmp_path / "model" / name
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(NextwordError, match="model is not a whole nextword model"):
        load_model(tmp_path / "model")


def test_a_foreign_or_newer_model_is_a_clear_error(tmp_path, model):
    with pytest.raises(NextwordError, match="format 'nextword token store', not 'nextword model'"):
        load_model(tmp_path / "tokens")
    (tmp_path / "tokens/config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(NextwordError, match="describes something else"):
        load_model(tmp_path / "tokens")
    path = tmp_path / "model/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(NextwordError, match="format version 99 needs a newer release"):
        load_model(tmp_path / "model")
