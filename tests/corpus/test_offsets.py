import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextword.corpus.text.offsets import find_offsets
from nextword.corpus.text.rules import normalize
from nextword.corpus.text.tokenizers import detokenize, tokenize
from nextword.project.params import NormalizeParams

NLTK = {"tokenizer": "nltk", "strip_punctuation": False, "lowercase": False, "split_hyphens": False}
PARTS = [
    *"a B é İ ß ΟΣ 3.5 -5 - , ’ \" don't <b> </p> &amp; a@b.org 555-010-4477 🙂 字".split(),
    "e\u0301",
]


def written(text, **settings):
    rules = NormalizeParams(**settings)
    words = tokenize(normalize(text, rules), rules)
    return [text[start:end] for start, end in find_offsets(text, words, rules)]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        ("“Yes,” SHE said—yes.", {}, ["Yes", "SHE", "said", "yes"]),
        ("<p class='a'>a <b>b</b>old&amp;c</p>", {}, ["a", "b</b>old", "&amp;", "c"]),
        ("Cafe\u0301 İzmir STRAßE", {}, ["Cafe\u0301", "İzmir", "STRAßE"]),
        ("Mail a@b.org, or 555 010 4477 a", {}, ["Mail", "a@b.org", "or", "555 010 4477", "a"]),
        ("a - −5 don’t", {}, ["a", "−5", "don’t"]),
        ("$3.50 a/b!", {"strip_punctuation": "delete"}, ["3.50", "a/b"]),
        ('"I can’t," he', NLTK, ['"', "I", "ca", "n’t", ",", '"', "he"]),
        ("A, b", {"tokenizer": "characters"}, ["A", " ", "b"]),
    ],
)
def test_each_word_points_at_how_it_was_written(text, settings, expected):
    assert written(text, **settings) == expected


@given(
    st.lists(st.sampled_from([*PARTS, " ", " ", "\t"]), max_size=12).map("".join),
    st.sampled_from(["whitespace", "nltk", "characters"]),
    st.sampled_from([True, False, "delete"]),
)
def test_offsets_run_forwards_and_every_word_with_a_letter_is_found(text, tokenizer, strip):
    rules = NormalizeParams(tokenizer=tokenizer, strip_punctuation=strip)
    words = tokenize(normalize(text, rules), rules)
    offsets = find_offsets(text, words, rules)
    assert [end for _, end in offsets] == sorted(end for _, end in offsets)
    for word, (start, end) in zip(words, offsets, strict=True):
        assert 0 <= start <= end <= len(text)
        assert start < end or not any(map(str.isalnum, word))


@pytest.mark.parametrize(
    "text",
    [
        "“I am sure,” said Mr. Darcy; “you can't (and cannot) go!”",
        'He said, "It\'s $5, or 10%"--and left.',
        "The girls' books... Why?",
    ],
)
def test_nltks_tokens_are_rejoined_as_they_were_written(text):
    rules = NormalizeParams(**NLTK)
    assert detokenize(tokenize(text, rules), rules) == text
