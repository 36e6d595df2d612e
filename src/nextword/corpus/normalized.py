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
CONDITION = "condition"  # the column of labels that a language model is given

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

    def __init__(self, folder: Path, split: str, conditioned: bool = False) -> None:
        schema = pa.schema(dict.fromkeys(["text", *[CONDITION] * conditioned], pa.string()))
        path = folder / f"{split}.parquet"
        super().__init__(path, schema, use_dictionary=[CONDITION], write_statistics=False)
        self.count = 0

    def write(self, texts: pa.Table) -> None:
        if len(texts):
            self.write_table(texts)
        self.count += len(texts)


def read_split(folder: Path, split: str, column: str = "text") -> Iterator[pa.StringArray]:
    """A split's texts, in the batches in which they were written."""
    with reading(path := folder / f"{split}.parquet"), pq.ParquetFile(path) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group, [column])[column].combine_chunks()


def read_conditions(folder: Path, split: str) -> pa.DictionaryArray | None:
    """Each text's label, if a language model is to be given one."""
    with reading(path := folder / f"{split}.parquet"), pq.ParquetFile(path) as file:
        if CONDITION not in file.schema_arrow.names:
            return None
        return file.read([CONDITION])[0].dictionary_encode().combine_chunks()


def read_table(folder: Path, split: str) -> pa.Table:
    with reading(path := folder / f"{split}.parquet"), pq.ParquetFile(path) as file:
        return file.read()


def targets_as_text(table: pa.Table) -> list[str]:
    """Each text's label, its tags or its translation; nothing, for a language model's split."""
    names = [name for name in ("label", "tags", "target") if name in table.column_names]
    targets = table[names[0]].to_pylist() if names else []
    return [each if isinstance(each, str) else " ".join(each) for each in targets]


def count_texts(folder: Path, split: str) -> int:
    with reading(path := folder / f"{split}.parquet"):
        return int(pq.read_metadata(path).num_rows)


def write_rules(folder: Path, rules: NormalizeParams, side: str = "") -> None:
    (folder / f"{side}{RULES}").write_bytes(rules.model_dump_json(indent=2).encode())


def read_rules(folder: Path, side: str = "") -> NormalizeParams:
    with reading(path := folder / f"{side}{RULES}"):
        rules = json.loads(path.read_bytes())
        if "version" not in rules:  # the first format, which had one way to strip punctuation
            strip = "delete" if rules["strip_punctuation"] else False
            rules |= {"version": 1, "placeholders": False, "strip_punctuation": strip}
        return NormalizeParams.model_validate(rules)
