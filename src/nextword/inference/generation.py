"""Continuing a prompt, a word at a time."""

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.rules import detokenize, normalize, tokenize
from nextword.inference.samples import Sample
from nextword.model.folder import TrainedModel
from nextword.model.network import LanguageModel
from nextword.model.recurrent import State
from nextword.project.params import GenerateParams
from nextword.tokens.texts import Batch, Integers
from nextword.tokens.vocabulary import END, START, UNKNOWN


def continue_prompt(model: TrainedModel, prompt: str, params: GenerateParams, seed: int) -> Sample:
    """One greedy continuation and `params.samples` sampled ones."""
    vocabulary = model.vocabulary
    words = tokenize(normalize(prompt, vocabulary.rules), vocabulary.rules)
    context = [END if vocabulary.rules.stream else START, *vocabulary.encode(words)]
    # Seeded by the prompt too, so that each has its own luck, whatever others are in the list.
    random = np.random.default_rng([seed, *context])
    texts = [
        detokenize(words + [vocabulary.words[word] for word in ids], vocabulary.rules)
        + (" …" if len(ids) == params.max_words else "")
        for ids in _decode(model.network, context, params, random)
    ]
    unknown = [word for word in dict.fromkeys(words) if word not in vocabulary.ids]
    return Sample(prompt=prompt, unknown_words=unknown, greedy=texts[0], sampled=texts[1:])


@torch.no_grad()
def _decode(
    network: LanguageModel, context: list[int], params: GenerateParams, random: np.random.Generator
) -> list[list[int]]:
    """Row 0 is greedy; the others are sampled. The end token is left off."""
    rows = 1 + params.samples
    logits, state = _advance(network, np.array(context)[:, None], None)
    logits, state = logits.repeat(rows, 1), state.repeat(1, 1, rows, 1)
    if len(context) == 1:
        logits[:, END] = -torch.inf  # an empty text shows nothing of the model
    written = np.empty((0, rows), np.int64)
    while len(written) < params.max_words and not (written == END).any(axis=0).all():
        logits[:, UNKNOWN] = -torch.inf
        # The likeliest word after adding Gumbel noise is a draw from the softmax.
        noise = params.temperature * random.gumbel(size=logits.shape)
        noise[0] = 0
        written = np.vstack([written, (logits.numpy() + noise).argmax(axis=1)])
        logits, state = _advance(network, written[-1:], state)
    return [ids[: [*ids, END].index(END)] for ids in written.T.tolist()]


def _advance(network: LanguageModel, inputs: Integers, state: State | None) -> tuple[Tensor, State]:
    """Read (steps, rows) of ids, and return the logits (rows, words) of what follows."""
    last_step = np.arange(inputs.size - inputs.shape[1], inputs.size)
    features, state = network(Batch(inputs, last_step, targets=last_step[:0]), state)
    return network.logits(features), state
