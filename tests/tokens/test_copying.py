"""What a translator of subwords learns to copy."""

import pytest

from nextword.corpus.text.codec import UNKNOWN
from nextword.project.params import VocabParams
from nextword.tokens.copying import Copying
from nextword.tokens.pair_store import build_pair_store, load_pair_store

from labelled_corpora import prepared
from paired_corpora import pairs, write_parallel


@pytest.fixture(scope="module")
def copying(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    rows = [(f"{a}, ({n}.5): eht.", f"{b}, ({n}.5): the.") for n, (a, b) in enumerate(pairs(200))]
    prepared(write_parallel(folder / "in", rows), "translate", column="xx", target="en")
    build_pair_store(folder / "normalized", folder / "tokens", VocabParams(max_word=500))
    return Copying(load_pair_store(folder / "tokens").vocabulary)


@pytest.mark.parametrize("word", ["7", "3.5", "1,250.50", "12:30", "<number>", "Жук", "Vujoxiqa"])
@pytest.mark.parametrize("mark", ["", ".", ","])
def test_a_number_or_a_name_is_copied_whole_and_without_the_mark_after_it(copying, word, mark):
    source = copying.read(f"eht {word}{mark}")
    assert set(source.copies) - {"", "eht"} == {word}
    assert len(source.ids) == len(source.copies)
    expected = [*copying.target.to_ids("the"), UNKNOWN, *copying.target.encode(list(mark))]
    assert copying.target_ids(f"the {word}{mark}", source) == expected


@pytest.mark.parametrize("gap", ["", " "])
def test_marks_are_written_and_not_copied_however_the_corpus_spaces_them(tmp_path, gap):
    plain = (pair for pair in pairs(400) if "with" not in pair[1])
    rows = [tuple(f"{text}{gap}, {text}{gap}{mark}" for text in p) for p in plain for mark in ".?"]
    prepared(write_parallel(tmp_path / "in", rows), "translate", column="xx", target="en")
    build_pair_store(tmp_path / "normalized", tmp_path / "tokens", VocabParams(max_word=500))
    assert UNKNOWN not in load_pair_store(tmp_path / "tokens").train.targets.ids
