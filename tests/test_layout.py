"""The order of the packages, and which code each stage depends on."""

import ast
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from ruamel.yaml import YAML

from nextword.project import code

from support import ROOT

PACKAGE = ROOT / "src/nextword"
MODULES = [file for file in PACKAGE.rglob("*.py") if file.name != "__init__.py"]
# A part imports only from those after it.
ORDER = """cli commands gpu_check stages tracking reporting analysis inference training tasks
decoding baselines evaluation model synthetic tokens corpus project""".split()
WITHOUT = {
    "torch": {"tracking", "reporting", "baselines", "evaluation", "tokens", "corpus", "project"},
    "mlflow": set(ORDER) - {"tracking", "reporting"},
    "dvc": set(ORDER),
}


def part_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "project/code.py follows only absolute imports"
            yield node.module.split(".")


def test_imports_go_one_way():
    upward = [
        (file.name, name)
        for file in MODULES
        for name in imports(file)
        if name[0] == "nextword" and name[1:] and ORDER.index(name[1]) < ORDER.index(part_of(file))
    ]
    assert upward == []


@pytest.mark.parametrize("library", WITHOUT)
def test_heavy_libraries_stay_in_their_parts(library):
    users = {file for file in MODULES if any(name[0] == library for name in imports(file))}
    assert {part_of(file) for file in users} & WITHOUT[library] == set()


def test_outside_tracking_only_the_served_model_imports_mlflow():
    users = [file for file in MODULES if any(name[0] == "mlflow" for name in imports(file))]
    assert [file.name for file in users if part_of(file) != "tracking"] == ["served.py"]


def test_no_two_modules_share_a_name():
    assert [name for name, n in Counter(file.name for file in MODULES).items() if n > 1] == []


def test_a_project_names_only_the_stages():
    for script in (ROOT / "stages").glob("*.py"):
        assert list(imports(script)) == [["nextword", "stages"]]
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    assert set(stages) == {"check", *code.STAGES, "track"}
    for name in code.STAGES:
        assert f"data/code/{name}" in stages[name].get("do", stages[name])["deps"]


@pytest.mark.parametrize(
    ("stage", "unwanted"),
    [
        ("check", "numpy"),
        ("vocab", "torch"),
        ("train", "mlflow"),
        ("report", "torch"),
        ("track", "mlflow"),
    ],
)
def test_a_stage_loads_no_more_than_it_needs_and_lists_all_that_it_loads(stage, unwanted):
    script = f"import sys, nextword.stages.{stage}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "src", text=True)
    assert unwanted not in loaded.split()
    if stage in code.STAGES:
        listed = [line.split()[0] for line in code.describe_code(stage).splitlines()]
        excused = ("project", *code.NO_EFFECT.get(stage, ()))
        paths = (
            name[9:].replace(".", "/") + ".py" for name in loaded.split() if "nextword." in name
        )
        files = {path for path in paths if (PACKAGE / path).exists()}
        assert {file for file in files if not file.startswith(excused)} <= set(listed)


@pytest.mark.parametrize(
    ("file", "rerun"),
    [
        ("cli.py", set()),
        ("project/params.py", set()),
        ("training/progress.py", set()),
        ("inference/completion.py", {"generate"}),
        ("corpus/readers/plain.py", {"normalize"}),
        ("reporting/report.html", {"report"}),
        ("training/optimizer.py", {"train"}),
        ("corpus/text/passages.py", {"ngram", "train", "evaluate", "generate", "analyze"}),
        ("baselines/kneser_ney.py", {"ngram", "generate", "analyze"}),
        ("model/recurrent.py", {"ngram", "train", "evaluate", "generate", "analyze"}),
    ],
)
def test_an_edit_reruns_only_what_it_can_affect(tmp_path, monkeypatch, file, rerun):
    monkeypatch.setattr(code, "PACKAGE", shutil.copytree(PACKAGE, tmp_path / "nextword"))
    before = {stage: code.describe_code(stage) for stage in code.STAGES}
    with (code.PACKAGE / file).open("a") as edited:
        edited.write("\n")
    assert {stage for stage in before if code.describe_code(stage) != before[stage]} == rerun


def test_a_default_that_params_yaml_may_leave_out_is_part_of_the_code():
    assert '"clip":1.0' in code.describe_code("train")
    assert "top_k" not in code.describe_code("train")
