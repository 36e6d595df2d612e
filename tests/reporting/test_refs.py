import json
import subprocess
from pathlib import Path

import pytest

from nextword.reporting.refs import git, git_answer, refresh_refs


def write_metrics(folder, monkeypatch):
    (folder / "metrics").mkdir(parents=True)
    monkeypatch.chdir(folder)
    for name in ("rnn", "gru", "tags"):
        Path(f"metrics/{name}.json").write_text(json.dumps({"size": len(name), name: 1}))


@pytest.fixture
def repository(tmp_path, monkeypatch):
    write_metrics(tmp_path, monkeypatch)
    git("init", "-q")
    git("commit", "--allow-empty", "--no-gpg-sign", "-m", "First")


@pytest.mark.parametrize("kind", ["branch", "tag"])
def test_a_users_branch_or_tag_is_never_shadowed(repository, capsys, kind):
    refresh_refs(["rnn", "gru", "tags"])
    git(kind, "gru")
    refresh_refs(["rnn", "gru", "tags"])
    assert git("rev-parse", "gru") == git("rev-parse", "HEAD")
    assert git("show", "nextword/gru:metrics.json") == Path("metrics/gru.json").read_text()
    assert "compare that model as nextword/gru" in capsys.readouterr().out


def test_a_removed_model_loses_its_refs(repository):
    refresh_refs(["rnn", "gru"])
    refresh_refs(["rnn"])
    refs = git("for-each-ref", "--format=%(refname)").split()
    assert [ref for ref in refs if "heads" not in ref] == ["refs/nextword/rnn", "refs/rnn"]


def test_a_project_in_a_folder_of_its_repository_can_be_compared(repository, tmp_path, monkeypatch):
    write_metrics(tmp_path / "inner/project", monkeypatch)
    Path(".dvc").mkdir()
    refresh_refs(["rnn", "tags"])
    assert json.loads(git("show", "rnn:./metrics.json"))["rnn"] == 1
    assert subprocess.run(["git", "fsck"], capture_output=True).returncode == 0


def test_no_repository_is_no_error(tmp_path, monkeypatch):
    write_metrics(tmp_path, monkeypatch)
    refresh_refs(["rnn"])
    assert git_answer("rev-parse", "rnn") == ""
