from nextword import Decoding
from nextword.decoding.constraints import LONGEST_WORD
from nextword.model.folder import TrainedModel

from support import at_work, prose_store, random_network


def favouring(tmp_path, piece):
    vocabulary = prose_store(tmp_path).vocabulary
    network = random_network(words=len(vocabulary))
    network.output_bias.data[vocabulary.ids[piece]] += 20
    return at_work(TrainedModel(network, vocabulary))


def test_a_lone_space_is_never_doubled_or_last(tmp_path):
    found = favouring(tmp_path, " ").generate("", Decoding(samples=50, max_words=6), 0)
    lines = [line for each in found.continuations for line in each.text.split("\n")]
    assert lines == [" ".join(line.split()) for line in lines]


def test_a_word_cannot_run_on_for_ever(tmp_path):
    (found,) = favouring(tmp_path, "a").generate("", Decoding(temperature=0)).continuations
    assert "a" * LONGEST_WORD in found.text
    assert "a" * 2 * LONGEST_WORD not in found.text
