"""What each stage imports, found from the source, so that imports inside functions count too."""

import ast

import pytest
from ruamel.yaml import YAML

from support import ROOT

PACKAGE = ROOT / "src/nextword"
STAGES = {
    name: stage.get("do", stage)
    for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()
}


def imports(path, found=None):
    """Files of the package, and names of outside libraries, that `path` can reach."""
    found = set() if found is None else found
    for node in running_nodes(ast.parse(path.read_text())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape this test"
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        for parts in (name.split(".") for name in names):
            found.add(parts[0])
            stems = [ROOT.joinpath("src", *parts[: depth + 1]) for depth in range(len(parts))]
            for file in (
                f for stem in stems for f in (stem / "__init__.py", stem.with_suffix(".py"))
            ):
                if file.exists() and file not in found and has_code(file):
                    found.add(file)
                    imports(file, found)
    return found


def running_nodes(node):
    yield node
    only_typed = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if only_typed else ast.iter_child_nodes(node):
        yield from running_nodes(child)


def has_code(file):
    """The package's own __init__.py only forwards names, and no stage uses those."""
    body = ast.parse(file.read_text()).body
    return file != PACKAGE / "__init__.py" and any(not isinstance(n, ast.Expr) for n in body)


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_lists_all_the_code_it_imports_and_no_other(name):
    script = ROOT / f"stages/{name}.py"
    assert f"stages/{name}.py" in STAGES[name]["cmd"]
    deps = [ROOT / dep.replace("${src}", "src/nextword") for dep in STAGES[name]["deps"]]
    files = {script, *(item for item in imports(script) if not isinstance(item, str))}
    assert [file for file in files if not any(file.is_relative_to(dep) for dep in deps)] == []
    code = [dep for dep in deps if not dep.is_relative_to(ROOT / "data")]
    assert [dep for dep in code if not any(file.is_relative_to(dep) for file in files)] == []


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [
        ("stages/check.py", {"torch", "pyarrow", "numpy"}),
        ("stages/normalize.py", {"torch", "dvc", "mlflow"}),
        ("stages/vocab.py", {"torch", "dvc", "mlflow"}),
        ("stages/train.py", {"dvc", "mlflow"}),
        ("stages/evaluate.py", {"dvc", "mlflow"}),
        ("stages/generate.py", {"dvc", "mlflow"}),
        ("stages/report.py", {"torch", "mlflow"}),
        ("stages/ngram.py", {"torch", "dvc", "mlflow"}),
        ("stages/analyze.py", {"dvc", "mlflow"}),
        ("src/nextword/inference/api.py", {"dvc", "mlflow", "pandas", "matplotlib"}),
        ("stages/track.py", {"torch"}),
        ("src/nextword/gpu_check.py", {"dvc", "mlflow"}),
    ],
)
def test_imports_go_one_way(script, unwanted):
    assert imports(ROOT / script) & unwanted == set()
