"""A model's continuations on disk: samples.txt to read, and samples.json for the report."""

import textwrap
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from nextword.project.files import atomic
from nextword.project.formats import read_record


class Sample(BaseModel):
    prompt: str
    unknown_words: list[str]
    labelled: dict[str, str]  # each continuation, by how it was chosen
    by_condition: bool = False  # or else by the label that the model was given

    @property
    def title(self) -> str:
        if self.by_condition:
            return "Given each label"
        return f'"{" ".join(self.prompt.split())}"' if self.prompt else "No prompt"


def write_samples(folder: Path, samples: list[Sample]) -> None:
    with atomic(folder) as scratch:
        scratch.mkdir()
        (scratch / "samples.json").write_bytes(
            TypeAdapter(list[Sample]).dump_json(samples, indent=2)
        )
        (scratch / "samples.txt").write_bytes("\n".join(map(_as_text, samples)).encode())


def read_samples(folder: Path) -> list[Sample]:
    return read_record(folder / "samples.json", list[Sample])


def _as_text(sample: Sample) -> str:
    lines = [sample.title, "-" * min(len(sample.title), 88)]
    if sample.unknown_words:
        lines.append(f"(not in the vocabulary: {', '.join(sample.unknown_words)})")
    width = max([10, *map(len, sample.labelled)]) + 2
    for label, text in sample.labelled.items():
        for number, line in enumerate(text.split("\n")):
            first = f"{'' if number else label:<{width}}"
            lines += textwrap.wrap(
                line, 76 + width, initial_indent=first, subsequent_indent=" " * width
            )
    return "\n".join(lines) + "\n"
