"""The readers of Parquet, and of the Arrow files that Hugging Face's `save_to_disk` writes."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nextword.corpus.readers.columns import (
    SAMPLE_ROWS,
    Column,
    choose_column,
    distinct_names,
    matching,
)
from nextword.corpus.readers.nested import Field, choose_field
from nextword.corpus.sources import MAX_RECORD, Record, Source
from nextword.corpus.unpacking import check_expansion
from nextword.project.params import CorpusParams

BATCH_ROWS = 256

# The batches of the columns with these names. Several columns may share one.
Batches = Callable[[list[str]], Iterator[pa.RecordBatch]]


def arrow_rows(source: Source) -> Iterator[dict[str, Any]]:
    with _opened(source) as (schema, batches):
        for batch in batches(schema.names):
            columns = map(_as_given, batch.columns)
            yield from (
                dict(zip(schema.names, row, strict=True)) for row in zip(*columns, strict=True)
            )


def class_names(source: Source) -> dict[str, list[str]]:
    """Hugging Face stores labels as numbers, and each column's names for them beside the table."""
    with (
        suppress(pa.ArrowException, OSError, LookupError, TypeError, ValueError),
        _opened(source) as (schema, _),
    ):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        inner = {
            name: each.get("feature", each)
            for name, each in features.items()
            if isinstance(each, dict)
        }
        return {
            name: list(map(str, each["names"])) for name, each in inner.items() if "names" in each
        }
    return {}


def read_arrow(source: Source, corpus: CorpusParams, whole: bool) -> Iterator[Record]:
    with _opened(source) as (schema, batches):
        yield from _read(source, schema, batches, corpus, whole)


def _opened(source: Source) -> AbstractContextManager[tuple[pa.Schema, Batches]]:
    with source.path.open("rb") as file:
        return _parquet(source) if file.read(4) == b"PAR1" else _stream(source)


@contextmanager
def _parquet(source: Source) -> Iterator[tuple[pa.Schema, Batches]]:
    with pq.ParquetFile(source.path, buffer_size=1 << 20, pre_buffer=False) as table:
        groups = [table.metadata.row_group(group) for group in range(table.num_row_groups)]
        check_expansion(source, sum(group.total_byte_size for group in groups))

        def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
            yield from table.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names)))

        yield table.schema_arrow, batches


@contextmanager
def _stream(source: Source) -> Iterator[tuple[pa.Schema, Batches]]:
    with pa.memory_map(str(source.path)) as file:
        start = 8 if file.read(6) == b"ARROW1" else 0  # a Feather file is a stream in a wrapper

        def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
            file.seek(start)
            unpacked = 0
            for batch in pa.ipc.open_stream(file):
                check_expansion(source, unpacked := unpacked + batch.nbytes)
                for first in range(0, len(batch), BATCH_ROWS):
                    yield batch.slice(first, BATCH_ROWS)

        file.seek(start)
        yield pa.ipc.open_stream(file).schema, batches


def _read(
    source: Source, schema: pa.Schema, batches: Batches, corpus: CorpusParams, whole: bool
) -> Iterator[Record]:
    sample: dict[int, list[Any]] = {place: [] for place in range(len(schema))}
    for batch in batches(schema.names):
        for place, values in sample.items():
            values += _values(batch, schema, place)
        if len(sample[0]) >= SAMPLE_ROWS:
            break
    if not sample[0]:
        return
    if len(set(schema.names)) < len(schema):  # only a number can tell two such columns apart
        cells = ([v if isinstance(v, str) else "" for v in values] for values in sample.values())
        place = choose_column(source, list(map(Column, schema.names, cells)), corpus)
        field = Field((schema.names[place],), joined=False)
    else:
        rows = zip(*sample.values(), strict=True)
        records = [dict(zip(schema.names, row, strict=True)) for row in rows]
        field = choose_field(source, records, corpus)
        place = matching(schema.names, field.keys[0])[0]
    others = {at: name for at, name in enumerate(distinct_names(schema.names)) if at != place}
    number = 0
    for batch in batches(schema.names if whole else [schema.names[place]]):
        beside = {name: _as_given(batch[at]) for at, name in others.items()} if whole else {}
        for row, value in enumerate(_values(batch, schema, place)):
            number += 1
            record = {name: values[row] for name, values in beside.items()} | {field.keys[0]: value}
            for text, rest in (
                field.records(record) if whole else zip(field.texts(record), repeat(None))
            ):
                if text and len(text) > MAX_RECORD:
                    raise source.too_long(number)
                yield text, rest


def _as_given(array: pa.Array) -> list[Any]:
    """Dates as text, as Python refuses some."""
    as_text = pa.types.is_date(array.type) or pa.types.is_timestamp(array.type)
    values: list[Any] = (array.cast(pa.string()) if as_text else array).to_pylist()
    return values


def _values(batch: pa.RecordBatch, schema: pa.Schema, place: int) -> list[Any]:
    name = schema.names[place]
    namesakes = batch.schema.get_all_field_indices(name)
    values: list[Any] = _spelled(batch[namesakes[schema.names[:place].count(name)]]).to_pylist()
    return values


def _spelled(array: pa.Array) -> pa.Array:
    """With numbers as strings. What cannot be text is left out: Python refuses some dates."""
    kind = array.type
    if pa.types.is_struct(kind) and kind.num_fields:
        return pa.StructArray.from_arrays(list(map(_spelled, array.flatten())), kind.names)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        offsets = array.offsets.to_numpy()
        items = _spelled(array.values[offsets[0] : offsets[-1]])
        return type(array).from_arrays(offsets - offsets[0], items)
    if not (pa.types.is_temporal(kind) or pa.types.is_nested(kind)):
        with suppress(pa.ArrowException):  # the bytes of a picture, say
            return array.cast(pa.large_string())
    return pa.nulls(len(array))
