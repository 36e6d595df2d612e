import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather

from nextword.corpus import sources, unpacking
from nextword.corpus.readers import arrow_tables, delimited, json_records, plain
from nextword.project.errors import NextwordError

from corpora import as_zip, decisions, read

TEXTS = ["Café, au lait", "NA", 'She said "no"; twice', "null", "007", "two\nlines"]
ROWS = [["id", "text"], *([str(number), text] for number, text in enumerate(TEXTS))]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return buffer.getvalue()


def as_xlsx(**sheets):
    buffer, workbook = io.BytesIO(), openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def as_parquet(records):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


def written(write, *arguments, **options):
    write(*arguments, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def arrow_stream(table, buffer):
    with pa.ipc.new_stream(buffer, table.schema) as writer:
        writer.write_table(table)


def as_tar(name, content, mode):
    buffer, member = io.BytesIO(), tarfile.TarInfo(name)
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def rewritten(packed, old, new):
    with zipfile.ZipFile(io.BytesIO(packed)) as zipped:
        return as_zip({name: zipped.read(name).replace(old, new) for name in zipped.namelist()})


def damaged_lzma_zip():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_LZMA) as zipped:
        zipped.writestr("a.txt", JSON_LINES)
    return buffer.getvalue()[:44] + b"\xff" * 20 + buffer.getvalue()[64:]


TABLE, CSV = pa.Table.from_pylist(RECORDS), as_csv(ROWS).encode()
FAR_OFF = pa.array([2**30] * len(TEXTS), pa.date32())  # past the year 9999
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAME_TABLE = {
    "clean.csv": as_csv(ROWS),
    "bom.csv": "\ufeff" + as_csv([row[::-1] for row in ROWS]),
    "crlf.csv": as_csv(ROWS).replace("\n", "\r\n"),
    "cr.csv": as_csv(ROWS).replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "tabs.csv": as_csv(ROWS, delimiter="\t"),
    "tabs.tsv": as_csv(ROWS, delimiter="\t"),
    "spaced name.CSV": as_csv([["ID", " Text "], *ROWS[1:]]),
    "titles.csv": as_csv([["Text"], [], ["Exported today", ""], *ROWS]),
    "empty rows.csv": as_csv([*ROWS[:3], [], ["", ""], ["9"], *ROWS[3:], []]),
    "title and footer.csv": as_csv([["Survey"], *ROWS, ["Total"]]),
    "far down.csv": "\n" * 1500 + as_csv(ROWS),
    "decimal commas.csv": as_csv([["text", "price"], *([t, "3,5"] for t in TEXTS)], delimiter=";"),
    "last field left off.csv": as_csv([["id", "text", "stars"], *ROWS[1:]]),
    "index.csv": as_csv([["", "text"], *ROWS[1:]]),
    "one column.csv": as_csv([row[1:] for row in ROWS]),
    "one column, semicolons.csv": as_csv([row[1:] for row in ROWS], delimiter=";"),
    "lines.jsonl": JSON_LINES,
    "lines.json": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "gaps.jsonl": '{"id": 1}\n{"text": null}\n{"text": NaN}\n'
    + JSON_LINES.replace("text", "Text", 2),
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "table.parquet": as_parquet([*RECORDS, {"id": 9}]),
    "book.xlsx": as_xlsx(data=[["A title"], [], *ROWS]),
    "packed.csv.gz": gzip.compress(as_csv(ROWS).encode()),
    "kaggle.zip": as_zip({"a/b.json": JSON_LINES, "README.md": "hello", "__MACOSX/._b.json": "\0"}),
    "packed.csv.bz2": bz2.compress(CSV),
    "packed.csv.xz": lzma.compress(CSV),
    "packed.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "packed.tar.gz": as_tar("../up/a.csv", CSV, "w:gz"),
    "packed.tgz": as_tar("./a.csv.gz", gzip.compress(CSV), "w:gz"),
    "packed.tar": as_tar("a.zip", as_zip({"a.csv": CSV}), "w"),
    "stream.arrow": written(arrow_stream, TABLE),
    "table.feather": written(feather.write_feather, TABLE),
    "far off date.parquet": written(pq.write_table, TABLE.append_column("when", FAR_OFF)),
    "two ids.parquet": written(pq.write_table, TABLE.append_column("id", TABLE["id"])),
    "several texts.csv": as_csv([["title", "text"], *([f"Title {n}", t] for n, t in ROWS[1:])]),
    "backslashes.csv": as_csv(ROWS, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "sheets.xlsx": as_xlsx(notes=[["Read me"]], data=ROWS),
    "joined.csv": as_csv([*ROWS[:3], ROWS[0], *ROWS[3:]]),
    "no ending": JSON_LINES,
    "lines.txt": JSON_LINES,
    "table.dat": as_csv(ROWS),
    "export.js": f"window.data.part0 = {json.dumps(RECORDS, indent=2)};",
    "nested.zip": as_zip({"book.xlsx": as_xlsx(data=ROWS)}),
}


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, column):
    found = read(tmp_path / name, SAME_TABLE[name], column=column)
    assert [text for text in found if text is not None] == TEXTS
    assert "column '" in decisions(tmp_path / name, column=column)


def test_a_list_of_strings_is_read_and_has_no_columns(tmp_path):
    assert read(tmp_path / "a.json", json.dumps(TEXTS)) == TEXTS
    with pytest.raises(NextwordError, match="has no column 'text'"):
        read(tmp_path / "a.json", column="text")


@pytest.mark.parametrize(
    "text", ["Yes, it is number {}.", "Yes, {}", "Well, one {} more, and so on"]
)
def test_one_column_needs_no_quotes(tmp_path, text):
    texts = [text.format(f"n{number}") for number in range(20)]
    assert read(tmp_path / "a.csv", "\n".join(["review", *texts])) == texts


@pytest.mark.parametrize("column", [None, 2])
def test_single_quotes_round_some_cells_are_quotes(tmp_path, column):
    content = "1;'I don't; never';0\n2;plain text;1\n3;'it''s \"so\"';1\n4;'tis so;0\n"
    found = read(tmp_path / "a.csv", content, header=False, column=column)
    assert found == ["I don't; never", "plain text", 'it\'s "so"', "'tis so"]


def test_a_workbooks_escapes_are_the_characters_that_they_stand_for(tmp_path):
    assert read(tmp_path / "a.xlsx", as_xlsx(a=[["text"], ["one_x000B_two"]])) == ["one\vtwo"]


def test_of_two_columns_with_one_name_a_number_chooses(tmp_path):
    table = pa.table([["first"], ["second"]], names=["a", "a"])
    with pytest.raises(NextwordError, match=r"2 \(a\), 1 \(a\)"):
        read(tmp_path / "a.parquet", written(pq.write_table, table))
    assert read(tmp_path / "a.parquet", column=2) == ["second"]


def test_a_folder_that_hugging_face_saved_is_read(tmp_path):
    (tmp_path / "train").mkdir()
    for name in ("dataset_dict.json", "train/dataset_info.json", "train/state.json"):
        (tmp_path / name).write_text('{"description": "not a text"}')
    (tmp_path / "train/data-00000-of-00001.arrow").write_bytes(SAME_TABLE["stream.arrow"])
    assert read(tmp_path) == TEXTS


def test_a_table_without_a_header_is_read_by_number(tmp_path):
    assert read(tmp_path / "a.csv", as_csv(ROWS[1:]), column=2, header=False) == TEXTS


@pytest.mark.parametrize("delimiter", ["\t", "|"])
def test_quotes_in_an_unquoted_table_are_text(tmp_path, delimiter):
    content = 'id\ttext\n1\t"Go," he said\n2\t"and never closed\n3\tlast\n'
    assert read(tmp_path / "a.csv", content.replace("\t", delimiter)) == [
        '"Go," he said',
        '"and never closed',
        "last",
    ]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "so good;3,5\nso bad;1,5\n", ["so good", "so bad"]),
        ("a.tsv", "well, yes\nwell, no\n", ["well, yes", "well, no"]),
        ("a.tsv", '"open\t1\nplain\t2\nshut"\t3\n', ['"open', "plain", 'shut"']),
    ],
)
def test_commas_and_quotes_in_a_text_do_not_reshape_the_table(tmp_path, name, content, expected):
    assert read(tmp_path / name, content, column=1, header=False) == expected


def test_a_named_column_is_read_from_every_sheet_that_has_it(tmp_path):
    content = as_xlsx(notes=[["about"], ["this"]], one=ROWS, two=ROWS)
    assert read(tmp_path / "a.xlsx", content, column="text") == TEXTS * 2
    assert "notes" in decisions(tmp_path / "a.xlsx", column="text")


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("line", ["a", "b", " ", "", "c"]), ("paragraph", ["a b", "c"]), ("file", ["a b c"])],
)
def test_a_text_is_a_line_a_paragraph_or_a_file(tmp_path, unit, expected):
    assert read(tmp_path / "a.txt", "\ufeffa\r\nb\r \n\nc", unit=unit) == expected


def test_a_folder_is_read_in_name_order_and_names_what_it_skips(tmp_path):
    (tmp_path / "b").mkdir()
    for name, content in {"c.txt": "c", "b/b.csv": "text\nb", "a": "a", "cover.png": "x"}.items():
        (tmp_path / name).write_text(content)
    assert read(tmp_path) == ["a", "b", "c"]
    assert "cover.png" in decisions(tmp_path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, name, encoding):
    text = {"a.txt": "café", "a.csv": "text\ncafé", "a.json": '["café"]'}[name]
    with pytest.raises(NextwordError, match=rf"{name} is not utf-8 text.*corpus.encoding"):
        read(tmp_path / name, text.encode(encoding))
    assert read(tmp_path / name, encoding=encoding) == ["café"]


STRICT = (
    b"http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    b"http://purl.oclc.org/ooxml/spreadsheetml/main",
)
BROKEN = [
    (
        "a.csv",
        "id,text,n\n1,a,1\n2,cut in\ntwo,1\n3,b,1\n",
        "line 3: this row goes on in the next line",
    ),
    ("a.csv", "id,text\n" + "5,hello, there\n" * 9, "line 2: 3 fields in a table of 2"),
    ("a.tsv", 'id\ttext\n1\t"a\nb"\n2\t"c"d\n3\te\n', "a.tsv, line 4: a quote is not closed"),
    ("a.csv", "id,text\n1,a\n2,b, c\n", "a.csv, line 3: 3 fields in a table of 2"),
    ("a.csv", 'id,text\n1,"a\nb"\n2,"open\n3,c\n', "a.csv, line 4: a quote is not closed"),
    ("a.csv", "title,body,year\na,bc,1\n", "several text columns, .*first: body, title$"),
    ("a.csv", "1,this row is not a header\n2,b\n", "line 1: this looks like text, not a header"),
    ("a.jsonl", '{"text": "a"}\n\n{"text": "b",\n{"text": "c"}\n', "a.jsonl, line 3: not valid"),
    ("a.json", '[{"text": "a"},\n{"text": "b"}', "a.json, line 2: not valid JSON"),
    (
        "a.csv",
        "ham,ok\nspam,win\nham,so\n",
        "this looks like text, not a header: set corpus.header",
    ),
    ("a.zip", damaged_lzma_zip(), "a.zip cannot be read: Corrupt"),
    ("a.txt.zst", SAME_TABLE["packed.csv.zst"][:-9], "a.txt.zst cannot be read"),
    ("a.xlsx", rewritten(as_xlsx(a=ROWS), *STRICT), "Strict Open XML"),
    ("a.json", "[" * 100_000, "line 1: JSON nested past the limit"),
    ("a.txt.gz", gzip.compress(b"a b c" * 99)[:-9], "a.txt.gz cannot be read"),
    ("a.zip", b"not a zip", "a.zip cannot be read"),
    ("a.xlsx", as_zip({"a": "b"}), "a.xlsx cannot be read"),
    ("a.xlsx", as_xlsx(one=[["a"], ["b"]], two=[["c", "d"], ["e", "f"]]), "it has: c, d"),
    ("a.parquet", as_parquet(RECORDS)[:-20], "a.parquet cannot be read"),
    ("a.pdf", "%PDF", "nothing to read; found: a.pdf; save it as plain text"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_or_ambiguous_file_is_named_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(NextwordError, match=message):
        read(tmp_path / name, content)


@pytest.mark.parametrize(
    "name", ["clean.csv", "tabs.csv", "array.json", "table.parquet", "book.xlsx"]
)
def test_a_missing_column_names_those_there_are(tmp_path, name):
    with pytest.raises(NextwordError, match=r"has no column 'body'; it has: id, text$"):
        read(tmp_path / name, SAME_TABLE[name], column="body")


@pytest.mark.parametrize("name", ["a.txt.gz", "a.zip"])
def test_a_compression_bomb_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION", 1000)
    content = b"\n" * 2_000_000
    packed = gzip.compress(content) if name.endswith("gz") else as_zip({"a.txt": content})
    with pytest.raises(NextwordError, match="expands to over 200 times"):
        read(tmp_path / name, packed)


@pytest.mark.parametrize(
    ("name", "content", "unit"),
    [
        ("a.txt", "x" * 200, "line"),
        ("a.txt", "x\n" * 200, "paragraph"),
        ("a.csv", 'text\n"' + "x\n" * 200 + '"', "line"),
        ("a.json", json.dumps(["x" * 200]), "line"),
        ("a.parquet", as_parquet([{"text": "x" * 200}]), "line"),
    ],
    ids=["line", "paragraph", "csv", "json", "parquet"],
)
def test_a_record_past_the_limit_is_refused(tmp_path, monkeypatch, name, content, unit):
    for module in (sources, plain, delimited, arrow_tables, json_records):
        monkeypatch.setattr(module, "MAX_RECORD", 100)
    with pytest.raises(NextwordError, match=r"line \d+: one record is over the limit"):
        read(tmp_path / name, content, unit=unit)


@given(
    st.lists(st.text(), min_size=1), st.integers(1, 30), st.sampled_from([None, 1]), st.booleans()
)
def test_json_is_read_the_same_wherever_its_chunks_end(
    tmp_path_factory, texts, chunk, indent, array
):
    records = [{"n": 1.5e3, "text": text} for text in texts]
    values = [records] if array else records
    content = "\n".join(json.dumps(value, indent=indent) for value in values)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "BLOCK", chunk)
        assert read(tmp_path_factory.getbasetemp() / "a.json", content, column="text") == texts


def test_half_an_emoji_does_not_cost_the_text(tmp_path):
    assert read(tmp_path / "a.json", r'["cut \ud83d"]') == ["cut \ufffd"]


@pytest.mark.parametrize("name", ["table", "quotes", "not valid JSON"])
def test_the_name_of_a_file_does_not_change_what_is_wrong_with_it(tmp_path, monkeypatch, name):
    monkeypatch.setattr(delimited, "MAX_RECORD", 50)
    cell = "\n".join(["a line of the text"] * 5)
    with pytest.raises(NextwordError, match="line 2: one record is over the limit"):
        read(tmp_path / f"{name}.csv", f'text\n"{cell}"\n')
