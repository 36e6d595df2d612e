"""Prompts for a user who has given none."""

from collections import Counter
from itertools import islice, pairwise

import numpy as np

from nextword.tokens.texts import Texts
from nextword.tokens.vocabulary import Vocabulary

PROMPTS, PROMPT_WORDS = 3, 3
MOST_TEXTS = 20_000


def usual_openings(texts: Texts, vocabulary: Vocabulary) -> list[str]:
    """The commonest first words of some texts, no two beginning alike, and lone words last."""
    longest = int(np.median(np.diff(texts.bounds)) - 1) // 2  # so that there is something to add
    most = max(1, min(longest, round(PROMPT_WORDS * vocabulary.tokens_a_word)))
    is_first = vocabulary.begin_units(texts.ids[:-1], texts.ids[1:])
    if vocabulary.token_name == "character" and " " in vocabulary.ids and longest > most:
        is_first = texts.ids[1:] == vocabulary.ids[" "]
    openings = Counter[tuple[int, ...]]()
    for start, stop in islice(pairwise(texts.bounds.tolist()), MOST_TEXTS):
        whole_words = np.flatnonzero(is_first[start : min(stop - 1, start + most + 1)])
        ids = tuple(texts.ids[start + 1 : start + 1 + whole_words.max(initial=0)].tolist())
        openings[ids] += bool(ids) and not set(ids) & set(vocabulary.never_offered)
    by_first_word: dict[str, str] = {}
    commonest = (vocabulary.to_text(ids) for ids, _ in (+openings).most_common())
    for text in sorted(filter(str.strip, commonest), key=lambda text: " " not in text):
        by_first_word.setdefault(text.split()[0], text)
    return list(by_first_word.values())[:PROMPTS]
