import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from nextword.commands.presets import apply_preset, render
from nextword.project.errors import NextwordError
from nextword.project.params import Params
from nextword.project.params_file import load_params, read_yaml

from support import ROOT

PARAMS = Path("params.yaml")


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "presets", tmp_path / "presets")
    monkeypatch.chdir(tmp_path)
    PARAMS.write_text(render(Params()))


def test_presets_do_not_stack_and_default_restores(project):
    assert apply_preset("ptb", {"corpus": {"path": "some where/ptb"}}) is None
    assert load_params(PARAMS).corpus.path == "some where/ptb"
    assert load_params(PARAMS).normalize.stream
    assert apply_preset("huffpost", {}) is None
    assert not load_params(PARAMS).normalize.stream
    apply_preset("default", {})
    assert load_params(PARAMS) == Params()


def test_every_edited_version_is_backed_up(project):
    backups = []
    for edit in ("seed: 7", "seed: 8"):
        PARAMS.write_text(edit)
        backups.append(apply_preset("ptb", {}))
    assert [backup.read_text() for backup in backups] == ["seed: 7", "seed: 8"]


def test_an_unknown_preset_lists_the_known(project):
    with pytest.raises(NextwordError, match=r"there are: default, .*huffpost, .*ptb"):
        apply_preset("pbt", {})


@pytest.mark.parametrize("path", sorted((ROOT / "presets").iterdir()), ids=lambda path: path.stem)
def test_a_preset_is_valid_and_lists_only_what_differs(path):
    values, defaults = read_yaml(path), Params().model_dump()
    Params.model_validate(values)
    for section in values.keys() - {"models", "task"}:
        assert [
            key for key, value in values[section].items() if value == defaults[section][key]
        ] == []


@given(
    st.text(min_size=1) | st.sampled_from(["null", "True", "1e3", "a: b", "~", "x\n", "2024-01-02"])
)
def test_any_path_survives_being_written(path):
    written = render(Params.model_validate({"corpus": {"path": path}}))
    assert YAML(typ="safe", pure=True).load(written)["corpus"]["path"] == path
