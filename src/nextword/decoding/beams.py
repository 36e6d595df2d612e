"""Beam search, for many texts at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END
from nextword.decoding.choosing import choose
from nextword.decoding.decoder import Decoder, Written
from nextword.project.errors import NextwordError
from nextword.project.params import Decoding
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers


@dataclass(frozen=True)
class Beams:
    """The continuations that are still going, a row each. Those of one prompt lie together."""

    owners: Integers  # each one's prompt
    texts: Integers  # (rows, steps)
    totals: Floats  # of the log-probabilities
    words: Integers

    def __getitem__(self, rows: Any) -> Beams:
        return Beams(*(each[rows] for each in vars(self).values()))


@torch.inference_mode()
def beam_search(
    decoder: Decoder, prompts: Integers, cursor: Any, most_steps: Integers
) -> list[list[Written]]:
    """The best continuations of each row of `prompts`, which the cursor has read.

    They are ranked by log-probability a word, as a total favours the shortest.
    """
    decoding, (rows, given) = decoder.decoding, prompts.shape
    if decoding.samples > decoding.beams:
        raise NextwordError(f"{decoding.beams} beams cannot give {decoding.samples} samples")
    beams = Beams(np.arange(rows), prompts, np.zeros(rows, np.float32), np.zeros(rows, int))
    found: list[dict[Written, float]] = [{} for _ in prompts]
    for step in count(1):
        room = decoding.beams - np.array(list(map(len, found)))  # a beam narrows as its rows end
        before, beams = _extend(decoder, beams, cursor, room, given)
        ended = beams.texts[:, -1] == END
        beyond = ended | (beams.words > decoding.max_words)
        going = ~beyond & (step < most_steps[beams.owners])
        for row in np.flatnonzero(~going)[::-1]:  # the best last, as it may replace its like
            ids = tuple(beams.texts[row, given : -1 if beyond[row] else None].tolist())
            mean = float(beams.totals[row] / max(1, beams.words[row]))
            found[beams.owners[row]][Written(ids, bool(ended[row]))] = mean
        if not going.any():
            break
        beams = beams[going]
        cursor = decoder.writer.advance(beams.texts[None, :, -1], cursor[before[going]])
    best = (sorted(each, key=each.__getitem__, reverse=True) for each in found)
    return [each[: decoding.samples] or [Written((), True)] for each in best]


def _extend(
    decoder: Decoder, beams: Beams, cursor: Any, room: Integers, given: int
) -> tuple[Integers, Beams]:
    """The likeliest ways on that are allowed, and the row from which each came."""
    constraints = decoder.constraints
    following = constraints.forbid(decoder.writer.logits(cursor).log_softmax(1), beams.texts, given)
    while True:
        rows, tokens, totals = _likeliest(following, beams, room)
        if not (barred := _barred(decoder, beams, cursor, given, zip(rows, tokens, strict=True))):
            break
        for row, token in barred:
            following[row, token] = -torch.inf
            constraints.end_word(following[row], token)
    words = beams.words[rows] + constraints.vocabulary.begin_units(beams.texts[rows, -1], tokens)
    texts = np.column_stack([beams.texts[rows], tokens])
    return rows, Beams(beams.owners[rows], texts, totals, words)


def _barred(
    decoder: Decoder, beams: Beams, cursor: Any, given: int, ways: Iterable[tuple[int, int]]
) -> list[tuple[int, int]]:
    if not decoder.constraints.judges:
        return []
    greedy = partial(choose, decoding=Decoding(temperature=0), random=np.random.default_rng(0))
    return [
        (row, token)
        for row, token in ways
        if decoder.try_out([*beams.texts[row].tolist(), token], given, cursor, row, greedy) is None
    ]


def _likeliest(
    following: Tensor, beams: Beams, room: Integers
) -> tuple[Integers, Integers, Floats]:
    """Rows, tokens and totals: for each prompt as many as it has room for, the best first."""
    most = min(int(room.max()), following.shape[1])
    chances, tokens = (each.cpu().numpy() for each in following.topk(most))
    totals, owners = (beams.totals[:, None] + chances).ravel(), beams.owners.repeat(most)
    order = np.lexsort((-totals, owners))
    ranks = np.arange(len(order)) - np.searchsorted(owners, owners)
    kept = order[(ranks < room[owners]) & np.isfinite(totals[order])]
    return kept // most, tokens.ravel()[kept], totals[kept]
