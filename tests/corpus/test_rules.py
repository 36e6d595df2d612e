import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextword.corpus.text.rules import normalize
from nextword.corpus.text.tokenizers import tokenize, tokenize_part
from nextword.project.params import NormalizeParams

DEFAULT = NormalizeParams()
RULES = (
    "strip_html",
    "compose",
    "placeholders",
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
        ("R&not AT&T; fine", "r & not at&t fine"),
        ("yes,no and/or wait...what good👍thanks", "yes no and or wait what good thanks"),
        ("snake_case salt&pepper a\x0bb\x07c", "snake case salt & pepper a b c"),
        ("$3.50, not $350; 2.5 hrs; 1/2 cup at 10:30", "3.50 not 350 2.5 hrs 1/2 cup at 10:30"),
        ("-5, (-$3.50), .5, 1e-5, 1,000; ٣٫٥", "-5 -3.50 .5 1e-5 1,000 ٣٫٥"),
        ("−5 –5", "-5 -5"),
        ("in 2019 555-010-4477", "in 2019 <number>"),
        ("1990-1995, then--2 more...3; 10<sup>2</sup>", "1990 1995 then 2 more 3 10 2"),
        ("‘Hello,’ she said; the dogs' don`t", "hello she said the dogs don't"),
        ("U.S. us, J.K.Rowling, e.g.", "u.s. us j.k. rowling e.g."),
    ],
)
def test_the_default_rules_leave_plain_words_however_accents_are_encoded(text, expected):
    assert normalize(text, DEFAULT) == expected
    assert normalize(unicodedata.normalize("NFD", text), DEFAULT) == expected


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("strip_html", "A-b,  e\u0301"),
        ("compose", "<i>A</i>-b,  é"),
        ("lowercase", "<i>a</i>-b,  e\u0301"),
        ("split_hyphens", "<i>A</i> b,  e\u0301"),
        ("strip_punctuation", "i A i b  e\u0301"),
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


def test_without_split_hyphens_a_hyphen_stays_within_its_word():
    rules = NormalizeParams(split_hyphens=False)
    assert normalize("well-known—yes - COVID-19, co-", rules) == "well-known yes covid-19 co"


def test_with_punctuation_kept_a_minus_sign_is_no_hyphen():
    assert normalize("a-b at -5, 1-2", NormalizeParams(strip_punctuation=False)) == "a b at -5, 1 2"


def test_the_tutorials_rule_is_a_named_choice():
    rules = NormalizeParams(strip_punctuation="delete", placeholders=False)
    assert normalize("‘Yes,no’ $3.50 a-b 555-0104", rules) == "'yesno' 350 a b 555 0104"


# All that may vanish from between two letters: what no reader sees.
UNSEEN = "\u00ad\u2060\ufeff\u200e\u200f\ufe0f"
MARKS = st.characters(categories=["P", "S", "Z", "Cc", "Co"], exclude_characters="<&")
JUMBLE = st.lists(
    st.text("abéя", min_size=1, max_size=3)
    | st.text("0123456789", min_size=1, max_size=4)
    | st.sampled_from([*".,:/-'’_$()+ ", "&", "...", "--", *UNSEEN])
    | MARKS,
    max_size=14,
).map("".join)
SWITCHES = st.builds(
    NormalizeParams,
    **dict.fromkeys(("split_hyphens", "strip_punctuation", "placeholders"), st.booleans()),
)


def found_in(pattern, text):
    return re.findall(pattern, re.sub(f"[{UNSEEN}]|<(?:email|url|number)>", "", text))


@settings(max_examples=500)
@given(JUMBLE, SWITCHES)
def test_no_two_runs_of_letters_are_joined(text, rules):
    letters = "[abéя]+"
    assert set(found_in(letters, normalize(text, rules))) <= set(found_in(letters, text))


@settings(max_examples=500)
@given(JUMBLE)
def test_only_a_short_list_of_marks_holds_letters_in_one_word(text):
    links = found_in(r"(?<=[abéя])[^\sabéя\d]+(?=[abéя])", normalize(text, DEFAULT))
    assert set(links) <= {"'", ".", "&", "·", "׳", "״"}


@settings(max_examples=500)
@given(JUMBLE, SWITCHES)
def test_no_number_appears_that_the_text_did_not_have(text, rules):
    number = r"[0-9]+(?:[.,:/][0-9]+)*"
    new = normalize(text, rules)
    had = found_in(number, text)
    if "<number>" in new:  # it may have been one of a list, as in 555-0104,555-0105
        had += [part for each in had for part in re.split(r"/|(?<=\d{4}),", each)]
    assert set(found_in(number, new)) <= set(had)


@given(st.decimals(-9999, 9999, places=2), st.sampled_from(["{}", "({})", "at {}.", "“{}”, so"]))
def test_a_number_keeps_its_sign_and_its_point(number, sentence):
    assert str(number) in normalize(sentence.format(number), DEFAULT).split()


@given(
    st.fixed_dictionaries(dict.fromkeys(RULES, st.booleans())),
    st.sampled_from(["whitespace", "nltk", "characters"]),
    st.text(),
)
def test_a_standalone_unk_survives_every_rule(switches, tokenizer, text):
    rules = NormalizeParams(**switches, tokenizer=tokenizer)
    assert "<unk>" in tokenize(normalize(f"{text} <unk> {text}", rules), rules)


def test_nltk_parts_clitics_and_marks_and_characters_keep_the_spaces():
    nltk = NormalizeParams(tokenizer="nltk")
    assert tokenize("mr. li can't go. why?", nltk) == "mr. li ca n't go . why ?".split()
    assert tokenize("你好 吗", NormalizeParams(tokenizer="characters")) == ["你", "好", " ", "吗"]


def test_nltk_splits_a_prompt_as_it_does_the_same_words_in_training():
    rules = NormalizeParams(tokenizer="nltk", strip_punctuation=False)
    whole = tokenize(normalize("She didn't speak to Mr. Li.", rules), rules)
    assert tokenize_part("She didn’t speak to Mr.", rules) == whole[:-2]
    assert whole[:3] == ["she", "did", "n't"]


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        ("“Hi, ", "hi "),
        (" a", " a"),
        ("don'", "don'"),
        ("3.", "3 "),
        ("www.a.de/", "<url>"),
        ("", ""),
    ],
)
def test_a_part_keeps_its_edges_for_a_model_of_characters(part, expected):
    assert "".join(tokenize_part(part, NormalizeParams(tokenizer="characters"))) == expected
