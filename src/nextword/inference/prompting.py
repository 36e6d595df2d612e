"""One prompt, continued in each of the ways that the generate stage shows."""

from nextword.inference.api import Model
from nextword.inference.samples import Sample
from nextword.project.params import GenerateParams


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
