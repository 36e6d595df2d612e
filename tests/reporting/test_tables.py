from html import escape

from markdown_it import MarkdownIt

from nextword.inference.samples import Sample
from nextword.reporting.results import Result
from nextword.reporting.tables import samples_page


def test_markup_in_a_prompt_or_a_sample_stays_text():
    text = r"<img src=x onerror=y> | *a* `b` ![c](http://d) &amp; \ # ~~e~~"
    sample = Sample(prompt=text, unknown_words=[], greedy=text, sampled=["two\nlines"])
    page = samples_page([Result(name, None, {}, None, [sample]) for name in ("a_b_", "gru")])
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(page)
    assert html.count(escape(text)) == 3
    assert html.count("<td>two lines</td>") == 2
    assert "<th>a_b_</th>" in html
