import os
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from support import ROOT

WORKFLOW = YAML(typ="safe").load(ROOT / ".github/workflows/ci.yml")["jobs"]["pipeline"]


@pytest.mark.parametrize("on_github", [False, True])
def test_only_on_github_both_environments_get_cpu_torch_before_anything_else(tmp_path, on_github):
    """The real scripts, with programs that only say how they were called."""
    shutil.copytree(ROOT / ".ci", tmp_path / ".ci")
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    stubs = tmp_path / ".venv/bin"
    stubs.mkdir(parents=True)
    for name in "apt-get python python3 make pip uv nextword dvc grep".split():
        record = f'echo "{name} $1 ${{UV_TORCH_BACKEND:-}}" >>"{tmp_path}/calls"'
        (stubs / name).write_text(f'#!/bin/sh\n{record}\n[ "$1" != init ] || mkdir "$2"\n')
        (stubs / name).chmod(0o755)
    environment = {"PATH": f"{stubs}{os.pathsep}{os.environ['PATH']}"}
    environment |= WORKFLOW["env"] if on_github else {}
    subprocess.run(["bash", tmp_path / ".ci/run"], env=environment, check=True)
    calls = [line.strip() for line in (tmp_path / "calls").read_text().splitlines()]
    installs = [call for call in calls if call.startswith(("uv", "make lint", "pip install"))]
    on_cpu = ["uv pip cpu", "make lint cpu", "uv pip cpu", "pip install cpu"]
    assert installs == (on_cpu if on_github else ["make lint", "pip install"])
