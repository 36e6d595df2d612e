"""Giving a new network its parent's weights. Rows go by their word or label, not by their place."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from nextword.corpus.text.codec import UNKNOWN
from nextword.corpus.text.words import KIND
from nextword.model.affixes import Affixes
from nextword.model.encoder import Encoder
from nextword.model.folder import TrainedModel
from nextword.model.labellers import Labeller
from nextword.model.network import LanguageModel
from nextword.tokens.vocabulary import Vocabulary

BY_LABEL = ("shifts.weight", "head.weight", "head.bias")
FEW_RELATIVES = 2  # an affix that few words have says less


@torch.no_grad()
def inherit(
    network: Any, vocabulary: Vocabulary, parent: TrainedModel, spelled: bool = True
) -> None:
    """Unless they are to start from how they are `spelled`, new words are <unk> over again."""
    ours, theirs = network.state_dict(), parent.network.state_dict()
    if isinstance(network, Labeller) and isinstance(parent.network, LanguageModel):
        _from_language_model(network, vocabulary, parent)
        return
    if "gate.output.weight" in ours:  # one that the parent lacks starts by adding nothing
        ours["gate.output.weight"].zero_()
    by_label = BY_LABEL + ("gate.output.weight",) * isinstance(network, Labeller)
    for name in ours.keys() & theirs.keys():
        own, old, sides = ours[name], theirs[name], (vocabulary, parent.vocabulary)
        if name == "encoder.embedding":
            own.copy_(_word_rows(old, vocabulary.source, parent.vocabulary.source, spelled))
        elif name in ("embedding", "untied_weight"):
            own.copy_(_word_rows(old, *sides, spelled and not isinstance(network, Labeller)))
        elif name == "output_bias":
            own.copy_(_biases(old, *sides))
        elif name in by_label:
            skipped = int(name == "shifts.weight")  # the row for no label
            _copy_label_rows(own[skipped:], old[skipped:], *(each.labels for each in sides))
        else:
            own.copy_(old)


def on_vocabulary(parent: TrainedModel, vocabulary: Vocabulary) -> TrainedModel:
    """A language model as it is, but that what it gives to <unk> is shared with the new words.

    So its perplexity can be compared with a model's that knows them.
    """
    sizes = {"words": len(vocabulary), "conditions": len(vocabulary.labels)}
    network = LanguageModel(replace(parent.network.architecture, **sizes))
    inherit(network, vocabulary, parent, spelled=False)
    return TrainedModel(network.eval(), vocabulary)


def _places(ours: Vocabulary, theirs: Vocabulary) -> Tensor:
    return torch.tensor([*range(UNKNOWN), *theirs.encode(ours.words[UNKNOWN:])])


def _word_rows(table: Tensor, ours: Any, theirs: Any, spelled: bool) -> Tensor:
    places = _places(ours, theirs)
    rows, new = table[places], (places == UNKNOWN).nonzero()[1:, 0]
    if spelled:
        rows[new] += _by_spelling(ours.decode(new.tolist()), theirs.words, table)
    rows[new[[KIND in word for word in ours.decode(new.tolist())]]] = 0  # no word, but a feature
    return rows


def _by_spelling(new: list[str], known: list[str], table: Tensor) -> Tensor:
    """(new words, width): how the known words that open or end alike differ from all the rest."""
    affixes = Affixes(known + new, table.shape[1])
    of_known = affixes.of_word[: len(known)]
    for rows in of_known.T:
        affixes.vectors.index_add_(0, rows, table - table.mean(0))
    relatives = of_known.flatten().bincount(minlength=len(affixes.vectors))
    affixes.vectors /= relatives[:, None] + FEW_RELATIVES
    return affixes.vectors[affixes.of_word[len(known) :]].mean(1)


def _biases(biases: Tensor, ours: Vocabulary, theirs: Vocabulary) -> Tensor:
    """The new words, and those that are still unknown, share <unk>'s chance by their counts."""
    places, counts = _places(ours, theirs), torch.from_numpy(ours.counts.clip(min=1))
    new = places == UNKNOWN
    return biases[places] + torch.where(new, counts / counts[new].sum(), 1).log()


def _copy_label_rows(own: Tensor, old: Tensor, ours: Sequence[str], theirs: Sequence[str]) -> None:
    """A label may have several rows."""
    own, old = own.unflatten(0, (len(ours), -1)), old.unflatten(0, (len(theirs), -1))
    for place, label in enumerate(ours):
        if label in theirs and own.shape[1:] == old.shape[1:]:
            own[place] = old[theirs.index(label)]


def _from_language_model(network: Encoder, vocabulary: Vocabulary, parent: TrainedModel) -> None:
    """The word vectors, and the layers that read forwards. Features of spelling start at zero."""
    ours, theirs = network.state_dict(), parent.network.state_dict()
    for name in ours.keys() & theirs.keys():
        if name.startswith(("recurrent", "input_norm")) and ours[name].shape == theirs[name].shape:
            ours[name].copy_(theirs[name])
    known, table = parent.vocabulary, parent.network.embedding
    forms = [id for id, word in enumerate(vocabulary.words) if id >= UNKNOWN and KIND not in word]
    words, counts = vocabulary.decode(forms), known.all_counts
    rows = table[UNKNOWN] + _by_spelling(words, known.words, table)
    for place, word in enumerate(words):
        # The commonest way to write it; and of a word in pieces, the mean.
        ways = (known.encode(known.tokenize(each)) for each in (word, word.title(), word.upper()))
        whole = [ids for ids in ways if ids and UNKNOWN not in ids]
        if whole:
            rows[place] = table[max(whole, key=lambda ids: (-len(ids), counts[ids].min()))].mean(0)
    network.embedding.zero_()
    network.embedding[forms] = (rows - table.mean(0)).to(network.embedding.device)
