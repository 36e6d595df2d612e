import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword.corpus.rules import normalize, tokenize
from nextword.project.params import NormalizeParams

DEFAULT = NormalizeParams()
RULES = (
    "strip_html",
    "compose",
    "lowercase",
    "split_hyphens",
    "strip_punctuation",
    "collapse_spaces",
)
ALL_OFF = dict.fromkeys(RULES, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  Well-known — R&D, isn't it?! ", "well known r&d isn't it"),
        ("Don’t", "don't"),
        ("no\u00a0break\tspace\u2028here", "no break space here"),
        ("\ufeffsoft\u00adhyphen ❤️", "softhyphen"),
        ("\x1b[32mgreen\x1b[0m 👩\u200d💻", "green"),
        ("a <unk> b, <start> <end>", "a <unk> b start end"),
        ("Привет, МИР! Йод", "привет мир йод"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("اللُّغَة العربية؟", "اللُّغَة العربية"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("Straße, ÄPFEL", "straße äpfel"),
        ("İstanbul'da ılık yağmur", "istanbul'da ılık yağmur"),
        ("one<br />two<p class='x'>th<b>re</b>e</p>", "one two three"),
        ("Tom &amp; Jerry&#39;s caf&eacute;&nbsp;&amp;quot;bar", "tom & jerry's café bar"),
        ("&lt;p&gt;escaped&lt;/p&gt;", "escaped"),
        ("a<script>var x = 1 < 2;</script>b<!-- note -->c", "a b c"),
        ('<a href="x?a=1&b=2" target=_blank>link</a>', "link"),
        ('<a href="x" download>hi</a><button>go</button>', "hi go"),
        ("a < b and c > d", "a b and c d"),
        ("a <b and c> d", "a b and c d"),
        ("R&not AT&T; fine", "r&not at&t fine"),
    ],
)
def test_default_rules(text, expected):
    assert normalize(text, DEFAULT) == expected
    assert normalize(unicodedata.normalize("NFD", text), DEFAULT) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("strip_html", "A-b,  e\u0301"),
        ("compose", "<i>A</i>-b,  é"),
        ("lowercase", "<i>a</i>-b,  e\u0301"),
        ("split_hyphens", "<i>A</i> b,  e\u0301"),
        ("strip_punctuation", "iAib  e\u0301"),
        ("collapse_spaces", "<i>A</i>-b, e\u0301"),
    ],
)
def test_each_rule_works_alone(rule, expected):
    assert normalize("<i>A</i>-b,  e\u0301", NormalizeParams(**ALL_OFF | {rule: True})) == expected


@given(st.text())
def test_with_every_rule_off_nothing_changes(text):
    assert normalize(text, NormalizeParams(**ALL_OFF)) == text


@given(st.text())
def test_normalising_twice_changes_nothing_more_and_leaves_no_empty_word(text):
    once = normalize(text, DEFAULT)
    assert normalize(once, DEFAULT) == once
    assert once == " ".join(once.split())


@given(st.text(st.characters(codec="ascii")))
def test_the_ascii_shortcut_agrees_with_the_general_path(text):
    assert normalize(f"{text} é", DEFAULT) == f"{normalize(text, DEFAULT)} é".strip()


@given(
    st.fixed_dictionaries(dict.fromkeys(RULES, st.booleans())),
    st.sampled_from(["whitespace", "nltk", "characters"]),
    st.text(),
)
def test_a_standalone_unk_survives_every_rule(switches, tokenizer, text):
    rules = NormalizeParams(**switches, tokenizer=tokenizer)
    assert "<unk>" in tokenize(normalize(f"{text} <unk> {text}", rules), rules)


def test_tokenizers():
    nltk = NormalizeParams(tokenizer="nltk")
    assert tokenize("mr. li can't go. why?", nltk) == [
        "mr.",
        "li",
        "ca",
        "n't",
        "go",
        ".",
        "why",
        "?",
    ]
    assert tokenize("你好 吗", NormalizeParams(tokenizer="characters")) == ["你", "好", " ", "吗"]
