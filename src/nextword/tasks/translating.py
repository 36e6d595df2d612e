"""Asking a translator whose weights are settled."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END, START, UNKNOWN
from nextword.corpus.text.passages import similar_lengths
from nextword.corpus.text.tokenizers import detokenize
from nextword.decoding.beams import beam_search
from nextword.decoding.constraints import Constraints
from nextword.decoding.decoder import Decoder
from nextword.evaluation.held_out import Evaluation
from nextword.evaluation.translations import Likelihood, evaluate_translations
from nextword.model.devices import exact_float32
from nextword.model.predictor import Predictor, in_text_order
from nextword.model.recurrent import State
from nextword.model.translator import Source, TranslatorNetwork
from nextword.project.params import BEAMS, Decoding
from nextword.tokens.copying import Copying, SourceText
from nextword.tokens.pair_store import Pairs
from nextword.tokens.score import Floats
from nextword.tokens.texts import Batch, Integers, Texts
from nextword.tokens.vocabulary import Vocabulary

TOKENS_AT_ONCE = 4096  # of sources, counting each beam's
# A translation may be this many times as long as is usual for its source, and some tokens more.
SLACK, SPARE_TOKENS = 2, 10
COPIED_ALREADY = 0.01  # times the attention, for a word that has been


@dataclass(frozen=True)
class Position:
    """How far some translations have been written."""

    features: Tensor  # (rows, width)
    state: State
    source: Source
    may_copy: Tensor  # (rows,)

    def __getitem__(self, rows: Any) -> Position:
        parts = self.features[rows], self.state[:, :, rows], self.source[rows], self.may_copy[rows]
        return Position(*parts)


class Translating:
    def __init__(self, network: TranslatorNetwork, vocabulary: Vocabulary) -> None:
        self.predictor, self.vocabulary = Predictor(network), vocabulary
        self.network: Any = self.predictor.network
        self.copying = Copying(vocabulary)
        self.usual_ratio = vocabulary.training_tokens / self.copying.source.training_tokens

    def __reduce__(self) -> tuple[object, ...]:
        return Translating, (self.network, self.vocabulary)

    @torch.inference_mode()
    def translate(self, texts: list[str], beams: int = BEAMS) -> list[str]:
        """Of normalised texts. One with no token gives none."""
        sources, found = list(map(self.copying.read, texts)), [""] * len(texts)
        lengths = np.array([len(each.ids) for each in sources], int)
        some = np.flatnonzero(lengths)
        with exact_float32(self.predictor.device):
            for group in similar_lengths(lengths[some], TOKENS_AT_ONCE // beams):
                written = self._search([sources[each] for each in some[group]], beams)
                for place, text in zip(some[group], written, strict=True):
                    found[place] = text
        return found

    def measure(self, pairs: Pairs, beams: int = BEAMS) -> Evaluation:
        guesses = self.translate(pairs.table["text"].to_pylist(), beams)
        return evaluate_translations(self.vocabulary, pairs.table, guesses, self.likelihood(pairs))

    @torch.inference_mode()
    def likelihood(self, pairs: Pairs) -> Likelihood:
        places, losses = [], []
        for group in similar_lengths(pairs.lengths, TOKENS_AT_ONCE):
            targets = pairs.targets.whole(group)
            with exact_float32(self.predictor.device):
                features, _ = self.network.read_pairs(pairs.sources.whole(group), targets)
            wanted = self.network.tensor(targets.targets)
            losses.append(self.predictor.negative_log_likelihood(features, wanted)[0])
            places.append(targets.places)
        found, texts = in_text_order(places, losses).cpu().numpy(), pairs.targets
        firsts = self.vocabulary.begin_units(texts.ids[:-1], texts.ids[1:])
        by_text = np.add.reduceat(found, texts.bounds[:-1], dtype=float)
        return Likelihood(found, by_text, np.add.reduceat(firsts, texts.bounds[:-1], dtype=int))

    @torch.inference_mode()
    def attention(self, source: SourceText, written: list[int]) -> Floats:
        """(written tokens, source tokens)."""
        with exact_float32(self.predictor.device):
            _, weights = self.network.read_pairs(_batch([source.ids]), _batch([written]))
        found: Floats = weights[0, :-1, 1:].cpu().numpy()
        return found

    @torch.inference_mode()
    def vectors(self, texts: list[str]) -> Floats:
        """(texts, width): the mean of each token's vector, beside the encoder's output there."""
        rows = [self.copying.read(text).ids for text in texts]
        width = self.network.architecture.embedding + self.network.encoder.recurrent.width
        found, lengths = np.zeros((len(texts), width), np.float32), np.array(list(map(len, rows)))
        for group in similar_lengths(lengths + 1, TOKENS_AT_ONCE):
            ids = self.network.tensor(_batch([rows[each] for each in group]).inputs)
            with exact_float32(self.predictor.device):
                both = torch.cat(self.network.encode_source(ids), dim=-1)
            sums = (both * (ids > END)[..., None]).sum(0).cpu().numpy()
            found[group] = sums / lengths[group, None].clip(min=1)
        return found

    # These two are what a decoder asks.

    def advance(self, inputs: Integers, at: Position) -> Position:
        features, state, _ = self.network.write(self.network.tensor(inputs), at.state, at.source)
        return Position(features[-1], state, at.source, at.may_copy)

    def logits(self, at: Position) -> Tensor:
        logits = self.predictor.logits(at.features)
        logits[:, UNKNOWN].masked_fill_(~at.may_copy, -torch.inf)
        return logits

    def _search(self, sources: list[SourceText], beams: int) -> Iterator[str]:
        rows, prompts = [each.ids for each in sources], np.full((len(sources), 1), START)
        source, state = self.network.read_source(self.network.tensor(_batch(rows).inputs))
        may_copy = self.network.tensor(np.array([any(each.copies) for each in sources]))
        start = self.advance(prompts.T, Position(torch.empty(0), state, source, may_copy))
        limits = np.array([int(len(row) * SLACK * self.usual_ratio) + SPARE_TOKENS for row in rows])
        free = Decoding(beams=beams, max_words=100_000, allow_unknown=True, allow_placeholders=True)
        decoder = Decoder(self, free, Constraints(self.vocabulary, free))
        for (best,), each in zip(
            beam_search(decoder, prompts, start, limits), sources, strict=True
        ):
            tokens = list(self._with_copies(list(best.ids), each))
            yield detokenize(tokens, self.vocabulary.rules).strip()

    def _with_copies(self, ids: list[int], source: SourceText) -> Iterator[str]:
        """In place of <unk>: of the words that may be copied, the one that it attended to most."""
        weights = self.attention(source, ids) + 1e-9 if UNKNOWN in ids else np.zeros(0)
        # A word that the source's own vocabulary hardly knows is the likelier to be a name.
        counts = self.copying.source.all_counts[source.ids] * (np.array(source.ids) != UNKNOWN)
        words, word_at = np.unique(np.array(source.copies, object), return_inverse=True)
        fitness = (words != "")[word_at] / np.sqrt(1 + counts)
        for place, id in enumerate(ids):
            if id != UNKNOWN:
                yield self.vocabulary.words[id]
                continue
            best = np.bincount(word_at, weights[place] * fitness).argmax()
            fitness[word_at == best] *= COPIED_ALREADY
            yield from self.copying.as_tokens(words[best])


def _batch(rows: list[list[int]]) -> Batch:
    ids, lengths = np.array([id for row in rows for id in row], int), np.array(list(map(len, rows)))
    return Texts.of(ids, lengths, stream=False).whole(np.arange(len(rows)))
