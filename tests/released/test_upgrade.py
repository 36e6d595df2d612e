"""`nextword upgrade`, on the project that commit 62cac96 made."""

import os
import shutil
from itertools import count
from pathlib import Path

import pytest
from dvc.repo import Repo

from nextword.commands.old_params import OLD_DEFAULTS
from nextword.commands.template import as_yaml, template_files
from nextword.commands.upgrade import upgrade_project
from nextword.project.errors import NextwordError
from nextword.project.layout import PARAMS, PIPELINE
from nextword.project.params_file import load_params, read_yaml

from sandbox import Project

MY_STAGE = """\
  # Counts the example.
  count:
    foreach: [a]
    do:
      cmd: ${python} stages/count.py ${mine} ${src}  # as I like it
      deps: [data/example, "${src}/project", "${src}/tokens", data/code/model/folder.py]

plots:
  - mine.csv
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    project = Project.released(tmp_path, "62cac96")
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    monkeypatch.setattr("nextword.commands.starter.pinned_dependencies", lambda installed: [])
    return project


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))
    return Path(path).read_text()


def snapshot():
    files = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".git")
    return {path: path.read_bytes() for path in files}


def test_an_unedited_project_becomes_a_new_one_and_loses_nothing(capsys):
    before, template = snapshot(), template_files()
    upgrade_project()
    after = snapshot()
    assert {path: after[path].decode() for path in template if path.name != ".gitignore"} == {
        path: text for path, text in template.items() if path.name != ".gitignore"
    }
    assert Path(".gitignore").read_text() == template[Path(".gitignore")] + "/data/raw/corpus.txt\n"
    assert {path for path in before if before[path] != after[path]} <= template.keys()
    added = {path.parts[0] for path in after.keys() - before.keys() - template.keys()}
    assert added - {"vendor"} == {"README.md", "requirements.txt", ".github"}
    assert "retrains" in capsys.readouterr().out


def test_a_key_that_was_left_out_keeps_the_number_that_it_had():
    values = read_yaml(PARAMS)
    del values["model"]["units"], values["train"]["seq_len"]
    PARAMS.write_text(f"# mine\n{as_yaml(values)}")
    upgrade_project()
    entry = load_params(PARAMS).entry("lstm")
    assert (entry.units, entry.seq_len, entry.left_to_auto) == (160, 32, [])
    assert entry.embedding == values["model"]["embedding"]
    assert PARAMS.read_text().startswith("# mine\n")


def test_models_that_were_left_out_keep_their_own_rates():
    PARAMS.write_text("train: {learning_rate: 0.02}\n")
    upgrade_project()
    params = load_params(PARAMS)
    rates = {name: params.entry(name).learning_rate for name in params.models}
    assert rates == {"rnn": 0.0025, "gru": 0.004, "lstm": 0.02}


def test_a_second_upgrade_changes_nothing_not_even_later_edits(capsys):
    upgrade_project()
    edit("stages/train.py", "from", "# mine\nfrom")
    edit(PIPELINE, "always_changed: true\n    deps: [data/report]", "frozen: true")
    before, _ = snapshot(), capsys.readouterr()
    upgrade_project()
    assert (snapshot(), capsys.readouterr().out) == (before, "the project is up to date\n")


def test_what_the_user_added_is_kept(capsys):
    edit(PIPELINE, "plots:\n", MY_STAGE)
    edit(PIPELINE, "exec python\n", "exec python -u\n    mine: 3\n")
    edit(PIPELINE, "vars:\n", "metrics: [mine.json]\nvars:\n")
    Path("stages/count.py").write_text("from nextword.project.stage import run_stage\n")
    Path("presets/mine.yaml").write_text("seed: 3\n")
    preset = edit("presets/ptb.yaml", "stream: true", "stream: false")
    Path("presets/gpu.yaml").unlink()
    edit(".dvcignore", "/mlartifacts/\n", "/mlartifacts/\n!keep.tmp")
    upgrade_project()
    with Repo() as repo:
        (stage,) = repo.stage.collect("count")
        assert stage.cmd == "exec python -u stages/count.py 3 data/code"
        assert {each.name for each in repo.index.graph[stage]} == {"check", "example"}
        assert [repo.dvcignore.is_ignored_file(f) for f in ("keep.tmp", "a.tmp")] == [False, True]
    assert [dep.def_path for dep in stage.deps][:2] == ["data/example", "data/code"]
    pipeline = read_yaml(PIPELINE)
    assert (pipeline["metrics"], pipeline["plots"][0]) == (["mine.json"], "mine.csv")
    assert "  # Counts the example.\n  count:" in PIPELINE.read_text()
    assert "# as I like it" in PIPELINE.read_text()
    assert Path("presets/ptb.yaml").read_text() == preset
    assert [Path(f"presets/{name}.yaml").exists() for name in ("mine", "gpu")] == [True, False]
    output = capsys.readouterr().out
    for note in ("your stage count", "names data/code", "count.py imports nextword.project.stage"):
        assert note in output
    assert "your edits" not in output


def test_what_must_be_replaced_is_backed_up_and_named(capsys):
    Path("dvc.yaml.before-upgrade").write_text("another file")
    mine = {
        "dvc.yaml.before-upgrade-2": edit(PIPELINE, "train.py ${key}", "train.py ${key} && true"),
        "stages/train.py.before-upgrade": edit("stages/train.py", "Train one", "I train one"),
    }
    upgrade_project()
    assert {name: Path(name).read_text() for name in mine} == mine
    assert Path("dvc.yaml.before-upgrade").read_text() == "another file"
    assert PIPELINE.read_text() == template_files()[PIPELINE]
    output = capsys.readouterr().out
    assert all(note in output for note in (*mine, "your edits to the stage train"))


def test_cut_short_after_any_write_it_is_finished_by_the_next(tmp_path, monkeypatch):
    edit("stages/train.py", "Train one", "I train one")
    edit(PIPELINE, "plots:\n", MY_STAGE)
    with monkeypatch.context() as patch:
        patch.chdir(shutil.copytree(".", tmp_path / "in one go"))
        upgrade_project()
        expected = snapshot()
    replace = os.replace

    def stop_at_the_first_change(source, target):
        changed = not Path(target).exists() or Path(target).read_bytes() != source.read_bytes()
        replace(source, target)
        if changed:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", stop_at_the_first_change)
    for stops in count():  # noqa: B007
        try:
            upgrade_project()
            break
        except KeyboardInterrupt:
            continue
    assert stops > 15
    assert snapshot() == expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("\r\n    strip_html: false  # a\r\n", "\r\n    placeholders: false\r\n    strip_html: f"),
        (" {strip_html: false,\n", " {placeholders: false, strip_html: f"),
    ],
)
def test_a_published_corpus_keeps_its_counts(rules, expected):
    closing = (
        ",\n    strip_punctuation: false}" if "{" in rules else "\n    strip_punctuation: false"
    )
    text = f"# mine\nseed:   1\nnormalize:{rules}    lowercase: false{closing}\n"
    text += as_yaml(OLD_DEFAULTS | {"models": {"gru": {"cell": "gru"}}})
    PARAMS.write_bytes(text.encode())
    upgrade_project()
    start = rules[: rules.index("alse")]
    assert PARAMS.read_bytes().decode() == text.replace(start, expected, 1)
    assert load_params(PARAMS).normalize.placeholders is False


@pytest.mark.parametrize(
    "text",
    [
        "seed: 1  # mine\r\n",
        "# mine\nmodel:\n    units:   50\ntrain: {clip: 2}",
        "\ufeffmodel: {}\ntrain:\n  # mine\n  epochs: 2\n",
        '{"seed": 1}',
        "{}",
    ],
)
def test_the_old_defaults_are_added_in_the_files_own_style(text):
    PARAMS.write_bytes(text.encode())
    upgrade_project()
    entry = load_params(PARAMS).entry("lstm")
    expected = OLD_DEFAULTS["model"] | OLD_DEFAULTS["train"]
    assert entry.model_dump(include=set(expected)) == expected | {
        "units": 50 if "50" in text else 160
    }
    after = PARAMS.read_bytes().decode()
    assert all(word in after for word in ("# mine", "units:   50") if word in text)
    assert ("\r" in text) == (after.count("\r\n") == after.count("\n") > 0)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: Path("src/nextword").mkdir(parents=True), "own repository"),
        (PIPELINE.unlink, "no project"),
        (lambda: shutil.rmtree("stages"), "no project"),
        (lambda: PIPELINE.write_text("stages: ["), "not valid YAML"),
        (lambda: PARAMS.write_text("sede: 1"), "did you mean seed"),
    ],
)
def test_a_refusal_changes_nothing(damage, message):
    damage()
    before = snapshot()
    with pytest.raises(NextwordError, match=message):
        upgrade_project()
    assert snapshot() == before


def test_every_old_script_stops_with_one_line_and_no_other_program_does(project):
    for script in Path("stages").glob("*.py"):
        (line,) = project.run("python", str(script), ok=False).splitlines()
        assert "run `nextword upgrade`" in line
    Path("stages/mine.py").write_text("import nextword\n")
    project.stage("mine")
    project.run("python", "-m", "nextword.project.layout")
    project.run("python", "-c", "import nextword", "-m", "nextword.commands.mirror")
