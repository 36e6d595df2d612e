"""The real stages, in this process, on a corpus and a prompt that are full of markup."""

import os
import re
import shutil
import subprocess
from html import escape
from html.parser import HTMLParser
from random import Random
from statistics import mean, stdev

import pytest
from markdown_it import MarkdownIt

from nextword.reporting.markdown import markdown_table

from support import PIPELINE, read_metrics, run_project, sentences

ATTACK = '</p><script>document.title="hacked"</script><img/src=x/onerror=alert(1)>{{7*7}}'
PARAMS = {
    "corpus": {"path": "<b>.txt"},
    "normalize": {"stream": True, "strip_html": False, "strip_punctuation": False},
    "model": {"embedding": 8, "units": 12},
    "train": {"epochs": 1, "device": "cpu"},
    "generate": {"prompts": [ATTACK], "max_words": 8},
    "analysis": {"targets": 20, "continuations": 10},
    "models": {"one": {"cell": "rnn"}, "two": {"cell": "rnn", "seed": 1}},
}
BROWSER = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    random, root = Random(0), tmp_path_factory.mktemp("report")
    # Each line is shuffled, or training would have seen much of so small a language.
    words = (random.sample(line.split(), 7) for line in sentences(1200))
    (root / "<b>.txt").write_text("\n".join(" ".join([*each, ATTACK]) for each in words))
    return run_project(root, PIPELINE, **PARAMS)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def assert_whole_and_harmless(page):
    assert not {"script", "b"} & set(page.tags)
    assert page.tags.count("img") == len(page.links) == 7
    assert all(link.startswith("data:image/svg+xml;") for link in page.links)
    samples, passage = page.text.split("What surprises")
    assert ATTACK in samples
    assert ATTACK in passage


def test_the_page_needs_no_network_and_markup_stays_text(root):
    assert_whole_and_harmless(Page((root / "data/report/report.html").read_text()))


@pytest.mark.skipif(not BROWSER, reason="no Chromium")
def test_a_browser_sees_it_so_too(root, tmp_path):
    options = "--headless --disable-gpu --disable-background-networking --dump-dom"
    command = [BROWSER, *options.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    if os.geteuid() == 0:  # Chromium has no sandbox for root, and will not start
        command.append("--no-sandbox")
    command += [f"--user-data-dir={tmp_path}", (root / "data/report/report.html").as_uri()]
    html = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout
    assert "<title>nextword report</title>" in html
    assert_whole_and_harmless(Page(html))


def test_the_verdict_comes_first_and_the_figures_are_the_metrics(root):
    text = Page((root / "data/report/report.html").read_text()).text
    found = {name: read_metrics(root, name)["test_perplexity"] for name in ("ngram", "one", "two")}
    best = min(found, key=lambda name: read_metrics(root, name)["valid_perplexity"])
    assert re.search(rf"<b>.txt\s+{best} [a-z ,]+{found[best]:.1f}", text)
    assert "test-set noise, not seed noise" in text
    seeds = [found["one"], found["two"]]
    assert f"{mean(seeds):.1f} ± {stdev(seeds):.1f}" in text


def test_nothing_for_git_quotes_the_corpus(root):
    assert not any(b"hacked" in path.read_bytes() for path in (root / "metrics").iterdir())


def test_markup_in_a_markdown_table_stays_text():
    text = r"<img src=x onerror=y> | *a* `b` ![c](http://d) &amp; \ # ~~e~~"
    table = markdown_table([{"a_b_": text, "gru": "two\nlines"}])
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(table)
    assert all(f">{escape(cell)}</t" in html for cell in (text, "two lines", "a_b_"))
