"""Have one trained model continue each prompt, and start from none."""

from nextword.inference.api import Model, load
from nextword.inference.samples import Sample, write_samples
from nextword.project.layout import TOKENS, outputs_of
from nextword.project.params import GenerateParams, Params
from nextword.tokens.openings import usual_openings
from nextword.tokens.store import STORE, load_texts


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
            labelled[label.format(number)] = each.text + ("" if each.ended else " …")
    return Sample(prompt=prompt, unknown_words=generation.unknown_words, labelled=labelled)
