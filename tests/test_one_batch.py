"""docs/one-batch.md is true. `python tests/test_one_batch.py` brings its links up to date."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest
import torch

from nextword.model.encoder import Architecture
from nextword.model.network import LanguageModel
from nextword.model.softmax import full_loss
from nextword.project.params import Entry, NormalizeParams, VocabParams
from nextword.tasks.language_recipe import choose_recipe
from nextword.tokens.batching import exact_windows
from nextword.tokens.encoding import encode_texts
from nextword.tokens.vocabulary import Vocabulary

PAGE = Path(__file__).parent.parent / "docs/one-batch.md"
LINK = re.compile(r"\[([\w.]+)\]\((\.\./src/[^)#]+)[^)]*\)")


def linked(link):
    node = ast.parse((PAGE.parent / link[2]).read_text())
    for name in link[1].split("."):
        (node,) = (each for each in node.body if getattr(each, "name", "") == name)
    return f"[{link[1]}]({link[2]}#L{node.lineno}-L{node.end_lineno})"


def test_each_link_leads_to_the_lines_that_it_names():
    assert LINK.sub(linked, PAGE.read_text()) == PAGE.read_text()


def test_the_ids_the_shapes_and_the_loss_are_the_codes():
    page, words = PAGE.read_text(), ["the fox ran".split(), "we saw the old fox".split()]
    counts = Counter(words[0] + words[1])
    vocabulary = Vocabulary.choose(counts, 2, VocabParams(min_count=1), NormalizeParams())
    texts = encode_texts(words, vocabulary).texts
    assert " ".join(map(str, texts.ids)) in page

    network = LanguageModel(Architecture.of(choose_recipe(Entry(cell="lstm"), 10), len(vocabulary)))
    batch = texts.read(next(exact_windows(texts)))
    vectors = network.embed(ids := network.tensor(batch.inputs))
    features = network.read(batch)[0]
    steps = [ids, vectors, *network.recurrent(vectors, None), network(ids)[0], features]
    shapes = [str(tuple(each.shape)) for each in (*steps, network.logits(features))]
    assert re.findall(r"`(\([\d, ]+\))`", page) == shapes
    loss = full_loss(network, torch.zeros_like(features), batch.targets)
    assert loss.item() == pytest.approx(
        float(re.search(r"or ([\d.]+) for this", page)[1]), abs=0.05
    )


if __name__ == "__main__":
    PAGE.write_text(LINK.sub(linked, PAGE.read_text()))
