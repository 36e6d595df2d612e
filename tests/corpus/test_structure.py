"""A structured file is never learnt as prose, and no setting is ignored."""

import csv
import json
import re
import textwrap

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nextword.project.errors import NextwordError

from corpora import decisions, read
from support import sentences

TEXTS = [f"{sentence.capitalize()}." for sentence in sentences(60)]
PARAGRAPHS = [" ".join(TEXTS[first : first + 6]) + " So." for first in range(0, 60, 6)]
NUMBERED = list(enumerate(TEXTS, 1))


def lines(template):
    return "".join(template.format(n=n, text=text, day=n % 28 + 1) + "\n" for n, text in NUMBERED)


def conll(row):
    rows = ([row.format(n=n, word=w) for n, w in enumerate(text.split(), 1)] for text in TEXTS)
    return "\n\n".join(map("\n".join, rows))


CUE = "{n}\n00:00:{day:02},000 --> 00:00:{day:02},900\n<i>{text}</i>\n"
UNIVERSAL = "{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t_"
READ = {
    "film.srt": lines(CUE),
    "film.txt": lines(CUE),
    "tight.srt": lines(CUE.strip()),
    "film.vtt": "WEBVTT\n\nNOTE a note\n\n" + lines("00:{day:02}.000 --> 00:59.000 a:b\n{text}\n"),
    "words.conllu": conll(UNIVERSAL),
    "written.conllu": lines("# sent_id = {n}\n# text = {text}\n1\tx\t_\tX\t_\t_\t0\tdep\t_\t_\n"),
    "chunks.txt": "-DOCSTART- -X- O\n\n" + conll("{word} NN B-NP"),
    "table.txt": "id\tsentence\n" + lines("{n}\t{text}"),
    "export.json": json.dumps({"name": "x", "messages": [{"text": text} for text in TEXTS]}),
    "tweets.js": "a.b = " + json.dumps([{"tweet": {"id": n, "full_text": t}} for n, t in NUMBERED]),
    "pandas.json": json.dumps({"body": dict(NUMBERED), "n": {n: n for n, _ in NUMBERED}}),
    "rich.json": json.dumps([{"text": [t[:3], {"type": "b", "text": t[3:]}]} for t in TEXTS]),
    "tokens.json": json.dumps([{"tokens": text.split(), "tags": [1, 2]} for text in TEXTS]),
    "rows.json": json.dumps([[n, text, 0.5] for n, text in NUMBERED]),
    "split.json": json.dumps({"index": [1, 2], "data": [[n, text] for n, text in NUMBERED]}),
    "film.sbv": lines("0:00:{day:02}.000,0:00:{day:02}.900\n{text}\n"),
    "post.md": "---\nlayout: post\n---\n" + lines("[*{text}*](page.md)\n\n```\ncode\n```\n"),
    "bars.txt": "id|text\n" + lines("{n}|{text}"),
    "news.en-00001-of-00100": lines("{text}"),
    "news.en": lines("{text}"),
}


@pytest.mark.parametrize("name", READ)
def test_the_text_is_found_with_no_setting(tmp_path, name):
    assert read(tmp_path / name, READ[name]) == TEXTS
    (tmp_path / "README").write_text("about this")
    assert read(tmp_path) == TEXTS


def test_a_table_is_recognised_whatever_limit_the_csv_module_was_left_with(tmp_path):
    csv.field_size_limit(10)
    assert read(tmp_path / "table.txt", READ["table.txt"]) == TEXTS


@pytest.mark.parametrize(
    "line",
    [
        "1/{day}/21, 2:07 PM - A: {text}",
        "[{day}.01.21, 14:07:33] Some One: {text}",
        "[14:07] <nick> {text}",
        "2021-03-{day} {text}",
        "__label__a __label__b {text}",
        "Some One — Today at 2:07 PM\n{text}",
        "INFO 2021-03-{day} 14:07:33,1 {text}",
        "L{n} +++$+++ u1 +++$+++ {text}",
        "{{{n}}}{{99}}{text}",
    ],
)
def test_stamped_lines_are_refused_with_a_pattern_that_works(tmp_path, line):
    with pytest.raises(NextwordError, match=r"set corpus\.pattern to take") as refusal:
        read(tmp_path / "chat.txt", lines(line))
    pattern = re.search("'(.*)'", str(refusal.value))[1]
    assert list(filter(None, read(tmp_path / "chat.txt", pattern=pattern))) == TEXTS
    assert read(tmp_path / "chat.txt", format="text") == lines(line).splitlines()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", "<a>" + lines("<p>{text}</p>").replace("\n", "") + "</a>"),
        ("b.xml", lines('<sms id="{n}" body="{text}"/>')),
        ("wiki_00", lines('<doc id="{n}">\n{text}\n</doc>')),
        ("reviews.txt", lines("review/id: {n}\nreview/text: {text}\n")),
    ],
    ids=["xml", "attributes", "documents", "keys"],
)
def test_other_structure_is_refused_and_a_pattern_reads_it(tmp_path, name, content):
    with pytest.raises(NextwordError, match=r"set corpus\.pattern to take") as refusal:
        read(tmp_path / name, content)
    pattern = re.search("'(.*)'", str(refusal.value))[1]
    assert list(filter(None, read(tmp_path / name, pattern=pattern))) == TEXTS


@pytest.mark.parametrize(
    "line", ["Yes, {text}", "HAMLET: {text}", "\t{text}", "[{n}] {text}", '"{text}" she said', "I"]
)
def test_prose_is_not_taken_for_structure(tmp_path, line):
    assert read(tmp_path / "a.txt", lines(line)) == lines(line).splitlines()


CHAT = [{"user_id": f"u{n}", "messages": [{"content": text}]} for n, text in NUMBERED]
POEMS = [{"title": f"No {n}", "lines": TEXTS[n : n + 4]} for n in range(0, 60, 4)]
TREE = [{"mapping": {f"node {n}": {"says": text} for n, text in NUMBERED}, "title": "A talk"}]


@pytest.mark.parametrize("ending", ["json", "parquet"])
@pytest.mark.parametrize(("records", "path"), [(CHAT, "messages.content"), (POEMS, "lines")])
def test_a_path_reaches_a_nested_field_and_the_question_lists_it(tmp_path, ending, records, path):
    (tmp_path / "a.json").write_text(json.dumps(records))
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    with pytest.raises(NextwordError, match=f"the fullest first: {path}, "):
        read(tmp_path / f"a.{ending}")
    assert read(tmp_path / f"a.{ending}", column=path) == TEXTS


def test_a_star_is_any_key_and_a_list_can_be_one_text(tmp_path):
    assert read(tmp_path / "a.json", json.dumps(TREE), column="mapping.*.says") == TEXTS
    found = read(tmp_path / "b.json", json.dumps(POEMS), column="lines", unit="paragraph")
    assert found == [" ".join(poem["lines"]) for poem in POEMS]


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("news.en", {"column": "text"}),
        ("news.en", {"column": 1}),
        ("news.en", {"header": False}),
        ("export.json", {"header": False}),
        ("table.txt", {"unit": "paragraph"}),
        ("film.srt", {"column": "text"}),
    ],
)
def test_a_setting_that_no_file_can_use_is_refused(tmp_path, name, setting):
    with pytest.raises(NextwordError, match=rf"corpus\.{next(iter(setting))} is .* no use for it"):
        read(tmp_path / name, READ[name], **setting)


def test_a_setting_that_only_some_files_use_is_named_for_the_others(tmp_path):
    for name in ("table.txt", "news.en-00001-of-00100"):
        (tmp_path / name).write_text(READ[name])
    assert "plain text (no use for corpus.column)" in decisions(tmp_path, column="sentence")


def test_the_format_overrules_the_ending(tmp_path):
    assert read(tmp_path / "a.csv", READ["export.json"], format="json") == TEXTS


@pytest.mark.parametrize("width", [50, 72, 100])
@pytest.mark.parametrize("indent", ["", "   "])
def test_a_wrapped_book_is_read_by_paragraphs(tmp_path, width, indent):
    book = "\n\n".join(textwrap.fill(each, width, initial_indent=indent) for each in PARAGRAPHS)
    assert read(tmp_path / "a.txt", book) == PARAGRAPHS
    assert read(tmp_path / "a.txt", unit="line") == book.splitlines()


def test_a_wrapped_book_with_no_empty_lines_ends_a_paragraph_at_a_short_line(tmp_path):
    wrapped = [textwrap.wrap(each, 72) for each in PARAGRAPHS]
    clear = [each for each in wrapped if len(each[-1]) < 45]
    assert read(tmp_path / "a.txt", "\n".join(map("\n".join, clear))) == list(map(" ".join, clear))


@pytest.mark.parametrize("style", [str, str.lower, lambda line: line.strip(".").lower()[:45]])
def test_verse_and_a_text_a_line_stay_lines(tmp_path, style):
    verse = "\n\n".join("\n".join(map(style, poem["lines"])) for poem in POEMS)
    assert read(tmp_path / "a.txt", verse) == verse.splitlines()


def test_only_the_book_between_gutenbergs_markers_is_read(tmp_path):
    book = "\n\n".join(textwrap.fill(each) for each in PARAGRAPHS)
    start, end = (f"*** {edge} OF THE PROJECT GUTENBERG EBOOK A ***" for edge in ("START", "END"))
    content = f"Title: A\n\n{start}\n{book}\n\nEnd of Project Gutenberg's A\n\n{end}\nThe terms\n"
    assert read(tmp_path / "a.txt", content * 2) == PARAGRAPHS * 2


def test_paperwork_is_skipped_and_named_but_a_story_is_not(tmp_path):
    papers = ["README.en.md", "LICENSE-CC.txt", "MIT-LICENSE", "Read me.txt", "fetch.py"]
    for name in papers:
        (tmp_path / name).write_text("paper")
    (tmp_path / "licence-to-kill.txt").write_text("a long story")
    assert read(tmp_path) == ["a long story"]
    assert all(name in decisions(tmp_path) for name in papers)


def test_files_of_several_unknown_kinds_get_a_question(tmp_path):
    for name in ("a.de", "a.en"):
        (tmp_path / name).write_text(name)
    with pytest.raises(NextwordError, match=r"several kinds of file \(\.de, \.en\)"):
        read(tmp_path)
    assert read(tmp_path, format="text") == ["a.de", "a.en"]


def test_the_later_lines_of_a_message_are_kept_by_the_pattern_that_is_offered(tmp_path):
    with pytest.raises(NextwordError) as refusal:
        read(tmp_path / "a.txt", lines("1/{day}/21, 14:07 - A: {text}\nand so\nand on"))
    found = read(tmp_path / "a.txt", pattern=re.search("'(.*)'", str(refusal.value))[1])
    assert found == [line for text in TEXTS for line in (text, "and so", "and on")]


@pytest.mark.parametrize("name", ["a.mbox", "1."])
def test_mail_gives_its_decoded_body_without_what_it_quotes(tmp_path, name):
    head = "From: a@example.org\nSubject: x\nContent-Type: text/plain; charset=utf-8\n"
    message = f"{head}Content-Transfer-Encoding: quoted-printable\n\ncaf=C3=A9 au l=\nait\n> no\n"
    content = f"From a Mon Jan  4\n{message}\n" * 2 if name == "a.mbox" else message
    found = [text.strip() for text in read(tmp_path / name, content)]
    assert found == ["café au lait"] * content.count("Subject")


def test_text_that_starts_after_the_first_thousand_records_is_not_missed(tmp_path):
    with pytest.raises(NextwordError, match=r"several text columns.*name, comment"):
        read(tmp_path / "a.csv", "name,comment\n" + "Ann Lee,\n" * 1200 + lines("Bo,{text}"))
    content = '{"title": "A b"}\n' * 1200 + lines('{{"body": "{text}"}}') * 9
    with pytest.raises(NextwordError, match=r"column 'title'.*have no text there"):
        read(tmp_path / "a.jsonl", content)
    assert read(tmp_path / "a.jsonl", column="body")[1200:] == TEXTS * 9


def test_lists_of_labels_and_links_beside_the_texts_are_skipped(tmp_path):
    for name, line in {
        "text": "{text}",
        "labels": "pos",
        "ids": "{n}",
        "urls": "http://a/{n}",
    }.items():
        (tmp_path / f"{name}.txt").write_text(lines(line))
    assert read(tmp_path) == TEXTS


@pytest.mark.parametrize("end", ["\n\n", "\r\r\n"])
def test_a_double_spaced_book_is_read_by_paragraphs(tmp_path, end):
    book = "\n\n".join(map(textwrap.fill, PARAGRAPHS))
    assert read(tmp_path / "a.txt", book.replace("\n", end)) == PARAGRAPHS


def test_an_indent_starts_a_paragraph_where_no_empty_line_does(tmp_path):
    book = "\n".join(textwrap.fill(each, initial_indent="  ") for each in PARAGRAPHS)
    assert read(tmp_path / "a.txt", book) == PARAGRAPHS


def test_with_stanzas_verse_keeps_its_line_breaks_and_prose_is_read_as_before(tmp_path):
    stanzas = ["\n".join(TEXTS[first : first + 4]) for first in range(0, 60, 4)]
    assert read(tmp_path / "a.txt", "\r\n\r\n".join(stanzas), stanzas=True) == stanzas
    poems = json.dumps([{"lines": each.split("\n")} for each in stanzas])
    assert read(tmp_path / "a.json", poems, stanzas=True) == stanzas
    wrapped = "\n\n".join(textwrap.fill(each, 70) for each in PARAGRAPHS)
    for content in (wrapped, lines("{text}"), lines("{text}\n")):
        assert read(tmp_path / "b.txt", content, stanzas=True) == read(tmp_path / "b.txt")
