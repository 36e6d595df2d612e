"""Have one trained model continue each prompt, and start from none."""

from collections import Counter

from nextword.corpus.conditions import count_conditions
from nextword.corpus.normalized import read_conditions
from nextword.inference.api import Continuation, Model
from nextword.inference.loading import load
from nextword.inference.samples import Sample, write_samples
from nextword.project.layout import TOKENS, outputs_of
from nextword.project.params import GenerateParams, Params
from nextword.tokens.openings import usual_openings
from nextword.tokens.store import STORE, load_texts

CONDITIONS = 6  # that get a sample each


def main(params: Params, name: str) -> None:
    outputs = outputs_of(name)
    if params.task != "language":  # only a language model continues a prompt
        write_samples(outputs.samples, [])
        return
    model = load(outputs.model)
    assert isinstance(model, Model)
    given = params.generate.prompts
    if given == "auto":
        with STORE.open(TOKENS):
            given = usual_openings(load_texts(TOKENS, "valid", model.vocabulary), model.vocabulary)
    prompts = dict.fromkeys([*given, ""])
    samples = [continue_prompt(model, prompt, params.generate, params.seed) for prompt in prompts]
    if labels := _commonest_conditions(model):
        sampling = params.generate.model_copy(update={"samples": 1, "beams": 0})
        written = {each: model.generate("", sampling, params.seed, each) for each in labels}
        labelled = {label: _shown(each.continuations[0]) for label, each in written.items()}
        samples.append(Sample(prompt="", unknown_words=[], labelled=labelled, by_condition=True))
    write_samples(outputs.samples, samples)
    print(f"{name}: wrote {outputs.samples / 'samples.txt'}")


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
            labelled[label.format(number)] = _shown(each)
    return Sample(prompt=prompt, unknown_words=generation.unknown_words, labelled=labelled)


def _commonest_conditions(model: Model) -> list[str]:
    labels = read_conditions(TOKENS, "valid")
    counts = Counter[str]() if labels is None else count_conditions(labels)
    return [name for name, _ in counts.most_common(CONDITIONS) if name in model.conditions]


def _shown(continuation: Continuation) -> str:
    return continuation.text + ("" if continuation.ended else " …")
