"""Which code decides each stage's outputs, so that an edit or an upgrade reruns only those."""

import re
from functools import cache
from pathlib import Path

from nextword.project import mix, params
from nextword.project.files import atomic, digest
from nextword.project.layout import CODE, PACKAGE, from_root

IMPORT = re.compile(r"^ *from nextword([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Each stage, and the settings whose defaults it falls back on.
STAGES: dict[str, tuple[type[params.Section], ...]] = {
    "example": (),
    "normalize": (params.CorpusParams, params.NormalizeParams),
    "vocab": (params.VocabParams,),
    "ngram": (params.NgramParams,),
    "train": (params.ModelParams, params.TrainParams),
    "evaluate": (),
    "generate": (params.GenerateParams,),
    "analyze": (params.AnalysisParams, mix.Cache, mix.Adaptation, params.Decoding),
    "report": (),
}
# What a stage imports but its outputs owe nothing to. No stage's outputs owe anything to project/.
NO_EFFECT = {
    "train": (
        *("baselines", "corpus", "tracking", "model/gpus.py", "tokens/overlap.py"),
        *("model/cores.py", "training/capacity.py", "training/claim.py", "training/progress.py"),
    ),
    "evaluate": ("baselines",),
}
# These count all the same: by them a classifier or tagger reads its token store.
READING = ("codec.py", "passages.py", "placeholders.py", "spans.py", "words.py")


def write_digests(given: params.Params) -> None:
    """For the stages to depend on. They hold too what a stage's own params in dvc.yaml do not."""
    parents = "".join(f"parent {digest(from_root(path))}\n" for path in given.starts_from)
    more = dict.fromkeys(("normalize", "vocab", "train"), parents)
    more["example"] = "with labels\n" * (given.corpus.condition is not None)
    with atomic(CODE) as scratch:
        scratch.mkdir()
        for stage in STAGES:
            lines = f"{given.task}\n{more.get(stage, '')}{describe_code(stage)}"
            (scratch / stage).write_text(lines)


def describe_code(stage: str) -> str:
    """The stage's defaults, and a digest of each file that it imports, directly or not."""
    ignored = [PACKAGE / name for name in ("project", *NO_EFFECT.get(stage, ()))]
    found, waiting = set(), [PACKAGE / "stages" / f"{stage}.py"]
    while waiting:
        file = waiting.pop()
        if file not in found and (
            file.name in READING or not any(map(file.is_relative_to, ignored))
        ):
            found.add(file)
            waiting += _imports(file)
    lines = [f"{file.relative_to(PACKAGE).as_posix()} {digest(file)}" for file in sorted(found)]
    lines += [section().model_dump_json() for section in STAGES[stage]]
    return "".join(f"{line}\n" for line in lines)


@cache
def _imports(file: Path) -> list[Path]:
    files = list(file.parent.glob("*.html"))  # the templates beside it
    for module, names in IMPORT.findall(file.read_text(encoding="utf-8")):
        path = PACKAGE.joinpath(*module.split("."))
        files += [path.with_suffix(".py"), *(path / f"{n}.py" for n in re.findall(r"\w+", names))]
    return [file for file in files if file.is_file()]
