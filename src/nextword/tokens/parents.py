"""The models that `train.start_from` names, and the settings that are taken over from them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nextword.corpus.normalized import read_rules
from nextword.project.errors import NextwordError
from nextword.project.formats import MODEL
from nextword.project.layout import RAW, WRITTEN, from_root, real_root
from nextword.project.params import Entry, NormalizeParams, Params
from nextword.project.task_settings import is_used
from nextword.tokens.vocabulary import SOURCE, Vocabulary

SHAPE = ("embedding", "units", "layers", "connection", "tied", "attention")
OWN_TASKS_SHAPE = ("bidirectional", "pooling")  # a classifier adds these to a language model


@dataclass(frozen=True)
class Parent:
    folder: Path
    task: str
    architecture: dict[str, Any]
    digests: dict[str, str]

    @classmethod
    def open(cls, folder: Path) -> Parent:
        try:
            with MODEL.open(folder, cure="if it was one, copy it again") as config:
                task = config.get("task", "language")  # version 1 knew no other
                return cls(folder, task, config["architecture"], config["digests"])
        except NextwordError as error:
            raise NextwordError(
                "train.start_from should name a network's folder, such as data/models/lstm, "
                f"but {error}"
            ) from error

    @property
    def rules(self) -> NormalizeParams:
        return read_rules(self.folder, SOURCE * (self.task == "translate"))

    def check_task(self, task: str) -> None:
        """Whether a model for that task can start from it."""
        if task == self.task:
            return
        if self.task != "language" or task not in ("classify", "tag"):
            raise NextwordError(
                f"train.start_from is a model for the task {self.task}, but task is {task}: "
                "only a classifier or tagger can start from another kind, a language model"
            )
        if self.rules.tokenizer == "characters":
            raise NextwordError("train.start_from reads characters, so it has no word vectors")


def locate_parent(path: str) -> Path:
    folder = from_root(path)
    if is_an_output(folder):
        raise NextwordError(
            f"train.start_from is {path}, which the pipeline deletes and rewrites: copy it to "
            f"{RAW}/ and name the copy, or let `make repro START_FROM={path}` do both"
        )
    return folder


def is_an_output(folder: Path) -> bool:
    return any(folder.resolve().is_relative_to((real_root() / each).resolve()) for each in WRITTEN)


def parents_of(params: Params) -> dict[str, Parent]:
    """For each entry that has one."""
    paths = {name: params.entry(name).start_from for name in params.models}
    opened = {path: Parent.open(locate_parent(path)) for path in set(paths.values()) if path}
    return {name: opened[path] for name, path in paths.items() if path}


def inherited_vocabulary(params: Params) -> Vocabulary | None:
    parent = next(iter(parents_of(params).values()), None)
    return Vocabulary.load(parent.folder) if parent else None


def with_parents(params: Params) -> Params:
    """A setting that is left at its default becomes the parent's. Any other has to agree."""
    parents = parents_of(params)
    first, *others = parents.values()
    words = [{k: v for k, v in each.digests.items() if "vocab" in k} for each in (first, *others)]
    if any(each != words[0] for each in words) or any(e.rules != first.rules for e in others):
        raise NextwordError(
            "the entries of models start from parents with different words or text rules, but "
            "share one vocabulary: give each such parent a project of its own"
        )
    defaults = Params.model_validate({"task": params.task})
    models = params.models | {
        name: _with_shape(name, params, defaults.entry("lstm"), parent)
        for name, parent in parents.items()
    }
    rules = _with_rules(params, defaults.normalize, first.rules)
    return params.model_copy(update={"normalize": rules, "models": models})


def _with_shape(name: str, params: Params, defaults: Entry, parent: Parent) -> Entry:
    parent.check_task(params.task)
    entry, theirs = params.entry(name), parent.architecture
    if entry.cell != theirs["cell"]:
        raise NextwordError(
            f"models.{name}.cell is {entry.cell}, but the parent's is {theirs['cell']}: delete "
            "that entry, or give it `start_from: null` to train it from scratch"
        )
    keys = SHAPE + OWN_TASKS_SHAPE * (parent.task == params.task)
    taken = {
        key: theirs.get(key, getattr(defaults, key))
        for key in keys
        if is_used(params.task, "model", key)
    }
    for key, value in taken.items():
        place = f"models.{name}" if key in params.models[name].model_fields_set else "model"
        _check(f"{place}.{key}", getattr(entry, key), getattr(defaults, key), value)
    return params.models[name].model_copy(update=taken)


def _with_rules(
    params: Params, defaults: NormalizeParams, theirs: NormalizeParams
) -> NormalizeParams:
    taken = {key: value for key, value in theirs if is_used(params.task, "normalize", key)}
    if theirs.version == 1:  # it never had the choice, and new text is to stay private
        del taken["placeholders"]
    for key, value in taken.items():
        _check(f"normalize.{key}", getattr(params.normalize, key), getattr(defaults, key), value)
    return params.normalize.model_copy(update=taken)


def _check(setting: str, ours: object, default: object, theirs: object) -> None:
    if ours not in (default, theirs):
        mine, other = (str(each).lower() for each in (ours, theirs))
        raise NextwordError(
            f"{setting} is {mine}, but the parent in train.start_from has {other}: set it to that"
        )
