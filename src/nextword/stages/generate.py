"""Have one trained model continue each prompt, and start from none."""

from collections import Counter
from itertools import islice, pairwise

import numpy as np

from nextword.inference.api import Model, load
from nextword.inference.samples import Sample, write_samples
from nextword.project.layout import TOKENS, outputs_of
from nextword.project.params import GenerateParams, Params
from nextword.tokens.store import STORE, load_texts
from nextword.tokens.vocabulary import Vocabulary

PROMPTS, PROMPT_WORDS = 3, 3
MOST_TEXTS = 20_000


def main(params: Params, name: str) -> None:
    outputs = outputs_of(name)
    if params.task != "language":  # only a language model continues a prompt
        write_samples(outputs.samples, [])
        return
    model = load(outputs.model)
    wanted = params.generate.prompts
    prompts = dict.fromkeys(
        [*(usual_openings(model.vocabulary) if wanted == "auto" else wanted), ""]
    )
    samples = [continue_prompt(model, prompt, params.generate, params.seed) for prompt in prompts]
    write_samples(outputs.samples, samples)
    print(f"{name}: wrote {outputs.samples / 'samples.txt'}")


def usual_openings(vocabulary: Vocabulary) -> list[str]:
    """The commonest first words of the validation texts, no two beginning alike."""
    with STORE.open(TOKENS):
        texts = load_texts(TOKENS, "valid", vocabulary)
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


def continue_prompt(model: Model, prompt: str, params: GenerateParams, seed: int) -> Sample:
    ways: dict[str, dict[str, float]] = {"greedy": {"temperature": 0, "samples": 1, "beams": 0}}
    if params.beams:
        ways["beam"] = {"samples": 1}
    if params.samples:
        ways["sample {}"] = {"beams": 0}
    labelled = {}
    for label, changes in ways.items():
        generation = model.generate(prompt, params.model_copy(update=changes), seed)
        for number, each in enumerate(generation.continuations, 1):
            labelled[label.format(number)] = each.text + ("" if each.ended else " …")
    return Sample(prompt=prompt, unknown_words=generation.unknown_words, labelled=labelled)
