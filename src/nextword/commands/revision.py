"""A project's metrics and what they were measured on, in a git revision or in the workspace."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from nextword.corpus.sketch import Sketch
from nextword.project.errors import NextwordError
from nextword.project.git import git, git_answer
from nextword.project.layout import LOCK, NGRAM, PARAMS, TEST_SKETCH, outputs_of

Metrics = dict[str, float]


@dataclass(frozen=True)
class Revision:
    name: str = "the workspace"
    commit: str | None = None
    folder: Path = Path()  # of a workspace

    @classmethod
    def named(cls, name: str) -> Revision:
        if not git_answer("rev-parse", "--git-dir"):
            raise NextwordError("this folder is in no git repository, so it has no revisions")
        if commit := git_answer("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"):
            return cls(name, commit)
        experiments = git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps/")
        for commit, ref in map(str.split, experiments.splitlines()):
            if ref.rpartition("/")[2] == name:
                return cls(name, commit)
        shallow = git_answer("rev-parse", "--is-shallow-repository") == "true"
        cure = "this clone is shallow, so fetch it (in GitHub Actions, with fetch-depth: 0)"
        cure = cure if shallow else "name a branch, a tag or a commit, such as origin/main"
        raise NextwordError(f"git knows no revision {name!r}: {cure}")

    def metrics(self) -> dict[str, Metrics]:
        """Of the models in its own params. Another model's file is left from an earlier run."""
        models = (self._read(PARAMS, dict[str, Any]) or {}).get("models") or {}
        names = [NGRAM, *map(str, models)]
        found = {name: self._read(outputs_of(name).metrics, Metrics) for name in names}
        return {name: metrics for name, metrics in found.items() if metrics is not None}

    def sketch(self) -> Sketch | None:
        return self._read(TEST_SKETCH, Sketch)

    def normalize_stage(self) -> dict[str, Any]:
        """DVC's record of that stage's last run."""
        lock = self._read(LOCK, dict[str, Any]) or {}
        return dict(lock.get("stages", {}).get("normalize", {}))

    def edited_since_run(self) -> list[str]:
        """The settings and data that are no longer those by which the metrics were made."""
        params, lock = (self._read(path, dict[str, Any]) or {} for path in (PARAMS, LOCK))
        models = {f"models.{name}": entry for name, entry in params.get("models", {}).items()}
        stages = [
            "normalize",
            "vocab",
            NGRAM,
            *(f"train@{name}" for name in params.get("models", {})),
        ]
        records = (lock.get("stages", {}).get(stage, {}).get("params", {}) for stage in stages)
        used = [item for record in records for item in record.get(PARAMS.name, {}).items()]
        edited = {key for key, value in used if (params | models).get(key) != value}
        measuring = [NGRAM, *(f"evaluate@{name}" for name in params.get("models", {}))]
        return sorted(edited) or _remade_inputs(lock.get("stages", {}), measuring)

    def _read[Content](self, path: Path, kind: type[Content]) -> Content | None:
        if (text := self._text(path)) is None:
            return None
        try:  # JSON is YAML
            return TypeAdapter(kind).validate_python(YAML(typ="safe", pure=True).load(text))
        except YAMLError, ValidationError:
            raise NextwordError(f"{path} is damaged in {self.name}") from None

    def _text(self, path: Path) -> str | None:
        if self.commit is None:
            path = self.folder / path
            return path.read_text("utf-8", "replace") if path.exists() else None
        # Both commands start from this folder, which may lie deep in its repository.
        if not git("ls-tree", self.commit, "--", str(path)):
            return None
        return git("cat-file", "blob", f"{self.commit}:./{path}")


def _remade_inputs(stages: dict[str, Any], names: list[str]) -> list[str]:
    """What a run that stopped part of the way has made anew, since these stages read it."""
    outputs = (output for stage in stages.values() for output in stage.get("outs", []))
    made = {each["path"]: each["md5"] for each in outputs}
    inputs = (each for name in names for each in stages.get(name, {}).get("deps", []))
    return sorted(
        {each["path"] for each in inputs if made.get(each["path"], each["md5"]) != each["md5"]}
    )
