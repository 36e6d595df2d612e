"""Where the corpus is and whether it has changed. Quick to import: every `dvc repro` asks."""

from pathlib import Path

from nextword.project.errors import NextwordError, listing
from nextword.project.files import digest, files_under, is_hidden
from nextword.project.layout import EXAMPLE, EXAMPLE_FILE, WRITTEN, from_root, real_root


def locate(path: str, project: Path | None = None) -> Path:
    """The corpus that `corpus.path` names. A temporary copy of the project lacks ignored files.

    `project` is for one that does not exist yet; the path is then from the current folder.
    """
    if Path(path) == EXAMPLE and not project:
        _check_only_the_example()
        return EXAMPLE
    located = from_root(path)
    if not located.exists():
        if any(Path(f"{each}.dvc").is_file() for each in (located, *located.parents)):
            raise NextwordError(f"corpus.path: {path} is kept by DVC: run `dvc pull` to fetch it")
        nearest = next(parent for parent in located.parents if parent.is_dir())
        found = listing(sorted(item.name for item in nearest.iterdir() if not is_hidden(item.name)))
        raise NextwordError(f"corpus.path: {path} does not exist; in {nearest} there is: {found}")
    for output in WRITTEN:
        ours, theirs = (project or real_root()).resolve() / output, located.resolve()
        if theirs.is_relative_to(ours) or ours.is_relative_to(theirs):
            raise NextwordError(
                f"corpus.path: {path} overlaps {output}, which the pipeline deletes and rewrites; "
                "keep your text in data/raw/"
            )
    return located


def corpus_digest(path: str) -> str:
    corpus = locate(path)
    return digest("DVC follows the example itself" if corpus == EXAMPLE else corpus)


def _check_only_the_example() -> None:
    files = files_under(EXAMPLE) if EXAMPLE.is_dir() else []
    if others := [file for file in files if file != EXAMPLE_FILE]:
        raise NextwordError(
            f"{EXAMPLE} is for the example alone: move {listing(others, 3)} to data/raw/, "
            "and set corpus.path to learn from it"
        )
