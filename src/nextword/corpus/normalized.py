"""The folder of normalised text: one parquet file a split, and the rules that made them."""

import json
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from nextword.project.formats import reading
from nextword.project.params import NormalizeParams

SPLITS = ("train", "valid", "test")
SCHEMA = pa.schema({"text": pa.string()})

ACCOUNT = "account.json"
RULES = "rules.json"


class Example(BaseModel):
    original: str
    normalized: str
    label: str = ""


class Account(BaseModel):
    """What the normalize stage decided and counted, and a few of its texts."""

    lines: list[str]
    examples: list[Example]


class SplitWriter(pq.ParquetWriter):  # type: ignore[misc]
    """Writes each batch of texts as a row group, and counts them."""

    def __init__(self, folder: Path, split: str) -> None:
        path = folder / f"{split}.parquet"
        super().__init__(path, SCHEMA, use_dictionary=False, write_statistics=False)
        self.count = 0

    def write(self, texts: pa.StringArray) -> None:
        if len(texts):
            self.write_table(pa.table([texts], schema=SCHEMA))
        self.count += len(texts)


def read_split(folder: Path, split: str) -> Iterator[pa.StringArray]:
    """A split's texts, in the batches in which they were written."""
    with reading(path := folder / f"{split}.parquet"), pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group)["text"].combine_chunks()


def read_labels(folder: Path, split: str) -> list[str] | None:
    """Each text's label, or its tags as one string, if the split has them."""
    with reading(path := folder / f"{split}.parquet"), pq.ParquetFile(path) as file:
        names = {"label", "tags"} & set(file.schema_arrow.names)
        return list(map(str, file.read(list(names))[0].to_pylist())) if names else None


def count_texts(folder: Path, split: str) -> int:
    with reading(path := folder / f"{split}.parquet"):
        return int(pq.read_metadata(path).num_rows)


def write_rules(folder: Path, rules: NormalizeParams) -> None:
    (folder / RULES).write_bytes(rules.model_dump_json(indent=2).encode())


def read_rules(folder: Path) -> NormalizeParams:
    with reading(path := folder / RULES):
        rules = json.loads(path.read_bytes())
        if "version" not in rules:  # the first format, which had one way to strip punctuation
            strip = "delete" if rules["strip_punctuation"] else False
            rules |= {"version": 1, "placeholders": False, "strip_punctuation": strip}
        return NormalizeParams.model_validate(rules)
