"""A new project, made from the very files that the repository runs."""

import os
import shutil
from contextlib import chdir
from pathlib import Path

from nextword.commands.presets import render
from nextword.corpus.identity import locate
from nextword.project.errors import NextwordError, listing
from nextword.project.files import files_under, write_text
from nextword.project.layout import PACKAGE, PARAMS
from nextword.project.params import CorpusParams, Params
from nextword.reporting.refs import git, git_answer

# pyproject.toml puts these in a wheel's `template`; an editable install reads the checkout's.
FILES = "dvc.yaml .dvcignore .gitignore .dvc/config .dvc/.gitignore data/raw/.gitkeep".split()
FOLDERS = "stages presets .dvc/plots".split()

# A project has no src/ for its stages to depend on, so it keeps a copy of the installed code.
EDITS = {
    "  # PYTHONPATH: an experiment that runs in a copy of the project uses that copy's code.\n": "",
    "PYTHONPATH=src ": "",
    "src: src/nextword": "src: data/code",
    "\nstages:\n": """
stages:
  # A copy of the installed nextword, so that an upgrade reruns the stages that it affects.
  code:
    cmd: ${python} -m nextword.commands.mirror
    always_changed: true
    outs:
      - data/code:
          cache: false

""",
}


def create_project(folder: Path, corpus: str | None) -> None:
    template = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent.parent
    inner = (file for name in FOLDERS for file in files_under(template / name))
    names = [*map(Path, FILES), *(file.relative_to(template) for file in inner)]
    if taken := [name for name in (PARAMS, *names) if os.path.lexists(folder / name)]:
        raise NextwordError(f"{folder} already has {listing(taken, 3)}: choose another folder")
    text = locate(corpus, folder).resolve() if corpus else None
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(template / name, folder / name)
    with chdir(folder):
        pipeline = Path("dvc.yaml").read_text()
        for old, new in EDITS.items():
            pipeline = pipeline.replace(old, new)
        write_text(Path("dvc.yaml"), pipeline)
        write_text(PARAMS, render(Params(corpus=_adopt(text) if text else CorpusParams())))
        _start_repository([PARAMS, *names])


def _adopt(corpus: Path) -> CorpusParams:
    """The text stays where it is. Inside the project, git is told to leave it alone."""
    if not corpus.is_relative_to(Path.cwd()):
        return CorpusParams(path=str(corpus))
    path = corpus.relative_to(Path.cwd()).as_posix()
    literal = "".join(f"\\{c}" if c in "\\*?[] " else c for c in path)
    with Path(".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(f"/{literal}\n")
    return CorpusParams(path=path)


def _start_repository(files: list[Path]) -> None:
    """With a first commit, which DVC's experiments need. A user's own repository is theirs."""
    if git_answer("rev-parse", "--git-dir"):
        return
    git("init", "--quiet")
    git("add", "--force", "--", *map(str, files))
    known = git_answer("config", "user.email") and git_answer("config", "user.name")
    identity = [] if known else ["-c", "user.name=nextword", "-c", "user.email="]
    git(*identity, "commit", "--quiet", "--message", "Start a nextword project")
