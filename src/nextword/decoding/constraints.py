"""What a continuation may not do. Some of it is known for every token at once; the rest is judged
once a token is chosen, as a banned word may be spelled by many runs of tokens.
"""

from enum import Enum

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from nextword.corpus.text.codec import END, PAD, START, UNKNOWN
from nextword.corpus.text.letters import is_letter, units
from nextword.decoding.bans import bans_of
from nextword.project.params import Decoding
from nextword.tokens.texts import Integers
from nextword.tokens.vocabulary import Vocabulary

LONGEST_WORD = 20  # pieces; a greedy model can write 1000... for ever


class Verdict(Enum):
    ALLOWED = 0
    MUST_GO_ON = 1  # its last word is forbidden, but more letters would make it another
    FORBIDDEN = 2
    AT_RISK = 3  # more letters could make its last word a forbidden one


class Constraints:
    def __init__(
        self, vocabulary: Vocabulary, decoding: Decoding, spaced: bool = False, begun: str = ""
    ) -> None:
        """After a `spaced` prompt a new word is due. `begun` is how the first token must start."""
        self.begun = begun.encode()
        self.vocabulary, self.no_repeat, self.spaced = vocabulary, decoding.no_repeat, spaced
        self.bans = bans_of(decoding.banned, vocabulary.rules)
        self.repeats_by_text = bool(vocabulary.subwords and decoding.no_repeat)
        self.judges = bool(self.bans) or self.repeats_by_text
        unknown = [] if decoding.allow_unknown else [UNKNOWN]
        placeholders = [] if decoding.allow_placeholders else vocabulary.placeholder_ids
        # Such as most bytes, which alone would make no character.
        unseen = np.flatnonzero(vocabulary.all_counts[UNKNOWN + 1 :] == 0) + UNKNOWN + 1
        self.never = torch.tensor([PAD, START, *unknown, *placeholders, *unseen])

    def forbid(self, logits: Tensor, texts: Integers, given: int) -> Tensor:
        """Rule out, in place, tokens that may not follow each row. `given` ids are the prompt."""
        logits.index_fill_(1, self.never.to(logits.device), -torch.inf)
        if texts.shape[1] == given and self.begun:
            others = torch.ones(logits.shape[1], dtype=torch.bool)
            others[self.vocabulary.pieces.beginning_with(self.begun)] = False
            logits[:, others] = -torch.inf
        elif texts.shape[1] == 1:
            logits[:, END] = -torch.inf  # an empty text shows nothing of the model
        elif texts.shape[1] == given:
            self._finish_prompt(logits, texts)
        elif self.judges:
            for row, text in enumerate(texts):
                if self.judge(text.tolist()) is Verdict.MUST_GO_ON:
                    logits[row, torch.from_numpy(~self.vocabulary.pieces.lettered)] = -torch.inf
        if self.vocabulary.subwords and texts.shape[1] == 2:  # a lone space is an empty text too
            logits[torch.from_numpy(self.vocabulary.pieces.blank[texts[:, 1]]), END] = -torch.inf
        if self.vocabulary.subwords:
            self._keep_spacing(logits, texts)
        if 0 < self.no_repeat < texts.shape[1] and not self.repeats_by_text:
            runs = sliding_window_view(texts[:, 1:], self.no_repeat, axis=1)
            latest = texts[:, None, texts.shape[1] - self.no_repeat + 1 :]
            rows, places = (runs[..., :-1] == latest).all(axis=2).nonzero()
            logits[rows.tolist(), runs[rows, places, -1].tolist()] = -torch.inf
        return logits

    def judge(self, ids: list[int]) -> Verdict:
        """The last of the ids."""
        recent = ids if self.repeats_by_text else ids[-self.bans.reach :]
        before, text = map(self.vocabulary.to_text, (recent[:-1], recent))
        first = self._first_fault(text, len(before))
        may_go_on = self.vocabulary.token_name != "word" and is_letter(text[-1:])
        if first is None:
            longer = (text + each for each in self._endings(text)) if may_go_on else ()
            at_risk = any(self._first_fault(each, len(text)) for each in longer)
            return Verdict.AT_RISK if at_risk else Verdict.ALLOWED
        return Verdict.MUST_GO_ON if may_go_on and first == len(text) else Verdict.FORBIDDEN

    def end_word(self, logits: Tensor, barred: int) -> None:
        """If a barred token was to open a word, the last one is over all the same."""
        if self.vocabulary.subwords and not self.vocabulary.pieces.joins[barred]:
            logits[torch.from_numpy(self.vocabulary.pieces.joins)] = -torch.inf

    def _first_fault(self, text: str, after: int) -> int | None:
        ends = self.bans.ends(text) + (self._repeats(text) if self.repeats_by_text else [])
        return min((end for end in ends if end > after), default=None)

    def _endings(self, text: str) -> set[str]:
        """What would make the last word a banned one, or an earlier one again."""
        *earlier, begun = (word for word, _ in units(text))
        words = {*self.bans.last_words, *(earlier if self.repeats_by_text else ())} - {begun}
        return {word.removeprefix(begun) for word in words if word.startswith(begun)}

    def _keep_spacing(self, logits: Tensor, texts: Integers) -> None:
        """A lone space belongs to a word that is still to come, and every word ends."""
        pieces = self.vocabulary.pieces
        spaces = np.flatnonzero((pieces.blank & pieces.spaced)[texts[:, -1]])
        for row in spaces if self.vocabulary.rules.collapse_spaces else ():
            logits[row, torch.from_numpy(pieces.spaced | pieces.blank)] = -torch.inf
            logits[row, END] = -torch.inf
        if texts.shape[1] > LONGEST_WORD:
            for row in np.flatnonzero(~pieces.starts[texts[:, -LONGEST_WORD:]].any(1)):
                logits[row, torch.from_numpy(~pieces.starts)] = -torch.inf

    def _finish_prompt(self, logits: Tensor, texts: Integers) -> None:
        """A prompt's last word is whole: `we must` is not to become `we mustard`."""
        if not self.vocabulary.subwords:
            return
        pieces = self.vocabulary.pieces
        for row, text in enumerate(texts):
            last = self.vocabulary.to_text(text[-4:].tolist())[-1:]
            if self.spaced or is_letter(last):
                barred = ~pieces.starts if self.spaced else pieces.joins
                logits[row, torch.from_numpy(barred)] = -torch.inf

    def _repeats(self, text: str) -> list[int]:
        """Where each run of words that has come before ends."""
        found = [(word, end) for word, end in units(text) if word[0].isalnum()]
        words, seen, ends = [word for word, _ in found], set(), []
        for stop in range(self.no_repeat, len(words) + 1):
            if (run := tuple(words[stop - self.no_repeat : stop])) in seen:
                ends.append(found[stop - 1][1])
            seen.add(run)
        return ends
