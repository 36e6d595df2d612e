"""Choosing the tokens that continue a prompt."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from nextword.corpus.text.codec import END
from nextword.inference.choosing import choose
from nextword.inference.constraints import Constraints, Verdict
from nextword.inference.ensemble import Cursor, Ensemble
from nextword.project.errors import NextwordError
from nextword.project.params import Decoding
from nextword.tokens.score import Floats
from nextword.tokens.texts import Integers

BATCH_LOGITS = 2_000_000  # rows times words: enough to be quick, few enough to stay in cache
IN_DOUBT = Verdict.MUST_GO_ON, Verdict.AT_RISK
MOST_WORDS = 10_000_000
MOST_PIECES = 12  # a word, on average; so that a model which never writes a space still stops


@dataclass(frozen=True)
class Written:
    ids: tuple[int, ...]  # less the prompt and the end token
    ended: bool


@dataclass(frozen=True)
class Decoder:
    ensemble: Ensemble
    decoding: Decoding
    constraints: Constraints

    @property
    def most_steps(self) -> int:
        return self.decoding.max_words * (
            MOST_PIECES if self.constraints.vocabulary.subwords else 1
        )

    @torch.inference_mode()
    def sample(self, prompts: Integers, random: np.random.Generator) -> list[Written]:
        """`decoding.samples` continuations of each row of `prompts` (rows, steps)."""
        if self.decoding.samples * self.decoding.max_words > MOST_WORDS:
            raise NextwordError(f"samples times max_words is over {MOST_WORDS:,}: lower one")
        cursor = self.ensemble.advance(prompts.T, None)
        rows = np.repeat(np.arange(len(prompts)), self.decoding.samples)
        at_once = max(32, BATCH_LOGITS // len(self.constraints.vocabulary))
        batches = np.split(rows, range(at_once, len(rows), at_once))
        return [each for b in batches for each in self._sample_rows(prompts[b], cursor[b], random)]

    def _sample_rows(
        self, texts: Integers, cursor: Cursor, random: np.random.Generator
    ) -> list[Written]:
        given, written = texts.shape[1], {}
        unfinished: Integers = np.arange(len(texts))
        words: Integers = np.zeros(len(texts), int)
        plans: list[list[int]] = [[] for _ in texts]  # the rest of a word that passed its trial
        for _ in range(self.most_steps):
            logits = self.constraints.forbid(self.ensemble.logits(cursor), texts, given)
            tokens = self._choose_allowed(logits, texts, given, cursor, random, plans)
            words += self.constraints.vocabulary.begin_units(texts[:, -1], tokens)
            going = (tokens != END) & (words <= self.decoding.max_words)
            if not going.all():  # a row that has ended costs nothing more
                for row in np.flatnonzero(~going):
                    ids = tuple(texts[row, given:].tolist())
                    written[unfinished[row]] = Written(ids, bool(tokens[row] == END))
                unfinished, texts, tokens, words = (
                    a[going] for a in (unfinished, texts, tokens, words)
                )
                cursor, plans = cursor[going], list(compress(plans, going))
            if not len(tokens):
                break
            texts = np.column_stack([texts, tokens])
            cursor = self.ensemble.advance(tokens[None], cursor)
        for row, text in zip(unfinished, texts, strict=True):
            written[row] = Written(tuple(text[given:].tolist()), False)
        return [written[row] for row in sorted(written)]

    def _choose_allowed(
        self,
        logits: Tensor,
        texts: Integers,
        given: int,
        cursor: Cursor,
        random: np.random.Generator,
        plans: list[list[int]],
    ) -> Integers:
        """Draw again wherever the token is barred."""
        if not self.constraints.judges:
            return choose(logits, self.decoding, random)
        tokens = choose(logits.clone(), self.decoding, random)
        trial = partial(choose, decoding=self.decoding, random=random)
        for row, plan in enumerate(plans):
            if plan and logits[row, plan[0]].isfinite():
                tokens[row] = plan.pop(0)
                continue
            text = texts[row].tolist()
            while (rest := self._try_out([*text, tokens[row]], given, cursor, row, trial)) is None:
                logits[row, tokens[row]] = -torch.inf
                self.constraints.end_word(logits[row], tokens[row])
                (tokens[row],) = choose(logits[[row]], self.decoding, random)
            plan[:] = rest
        return tokens

    def _try_out(
        self,
        ids: list[int],
        given: int,
        cursor: Cursor,
        row: int,
        trial: Callable[[Tensor], Integers],
    ) -> list[int] | None:
        """None if the last id is barred. In doubt, the model writes on, and this is what it wrote.

        So `darn` is passed through as often as the model means `darning`, and it does not set out
        on a banned word, only to be forced into nonsense at the last piece.
        """
        rest: list[int] = []
        while (verdict := self.constraints.judge(ids + rest)) in IN_DOUBT:
            if len(ids + rest) >= given + self.most_steps:
                break
            cursor, row = self.ensemble.advance(np.array([(ids + rest)[-1:]]), cursor[[row]]), 0
            (following,) = trial(self.ensemble.logits(cursor))
            pieces = self.constraints.vocabulary.pieces
            if not (pieces.joins if verdict is Verdict.AT_RISK else pieces.lettered)[following]:
                break
            rest.append(following)
        return rest if verdict in (Verdict.ALLOWED, Verdict.AT_RISK) else None

    @torch.inference_mode()
    def beam_search(self, prompt: Integers) -> list[Written]:
        """The best continuations found, by log-probability a word: a total favours the shortest."""
        decoding, given = self.decoding, len(prompt)
        if decoding.samples > decoding.beams:
            raise NextwordError(f"{decoding.beams} beams cannot give {decoding.samples} samples")
        cursor = self.ensemble.advance(prompt[:, None], None)
        texts, words = prompt[None], np.zeros(1, int)
        totals: Floats = np.zeros(1, np.float32)
        found: dict[Written, float] = {}
        for step in range(1, self.most_steps + 1):
            following = self.ensemble.logits(cursor).log_softmax(1)
            ways = self.constraints.forbid(following, texts, given) + following.new_tensor(
                totals[:, None]
            )
            # The beam narrows as continuations end.
            totals, rows, tokens = self._best_allowed(
                ways, decoding.beams - len(found), texts, given, cursor
            )
            words = words[rows] + self.constraints.vocabulary.begin_units(texts[rows, -1], tokens)
            texts = np.column_stack([texts[rows], tokens])
            beyond = (tokens == END) | (words > decoding.max_words)
            going = ~beyond & (step < self.most_steps)
            for row in np.flatnonzero(~going)[::-1]:  # the best last, as it may replace its like
                ids = tuple(texts[row, given : -1 if beyond[row] else None].tolist())
                found[Written(ids, bool(tokens[row] == END))] = float(
                    totals[row] / words[row].clip(min=1)
                )
            if not going.any():
                break
            texts, totals, words = texts[going], totals[going], words[going]
            cursor = self.ensemble.advance(tokens[None, going], cursor[rows[going]])
        return sorted(found, key=found.__getitem__, reverse=True)[: decoding.samples] or [
            Written((), True)
        ]

    def _best_allowed(
        self, ways: Tensor, count: int, texts: Integers, given: int, cursor: Cursor
    ) -> tuple[Floats, Integers, Integers]:
        """The totals of the likeliest ways on, best first, with their rows and tokens."""
        greedy = partial(choose, decoding=Decoding(temperature=0), random=np.random.default_rng(0))
        while True:
            totals, best = (a.cpu().numpy() for a in ways.flatten().topk(min(count, ways.numel())))
            rows, tokens = np.divmod(best[np.isfinite(totals)], ways.shape[1])
            pairs = zip(rows, tokens, strict=True) if self.constraints.judges else ()
            barred = [
                (row, token)
                for row, token in pairs
                if self._try_out([*texts[row].tolist(), token], given, cursor, row, greedy) is None
            ]
            if not barred:
                return totals[: len(rows)], rows, tokens
            for row, token in barred:
                ways[row, token] = -torch.inf
                self.constraints.end_word(ways[row], token)
