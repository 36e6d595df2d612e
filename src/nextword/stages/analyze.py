"""Measure one trained model's memory, its mixture with the baseline, and what it writes."""

from nextword.analysis.adaptation import fit_adaptation
from nextword.analysis.attention import map_attention
from nextword.analysis.findings import Analysis
from nextword.analysis.memory import measure_memory
from nextword.analysis.mixture import HeldOut, fit_mixture
from nextword.analysis.quality import measure_quality
from nextword.inference.mixture_folder import save_mixture
from nextword.model.devices import device_after_training
from nextword.model.folder import load_model
from nextword.model.predictor import Predictor
from nextword.project.files import write_json, write_text
from nextword.project.layout import NGRAM, TOKENS, outputs_of
from nextword.project.params import Params
from nextword.tasks.translating import Translating
from nextword.tokens.pair_store import load_pair_store
from nextword.tokens.store import load_store


def main(params: Params, name: str) -> None:
    outputs, wanted = outputs_of(name), params.analysis
    if params.task != "language":  # all but attention are questions about a language model
        write_json(outputs.analysis, _of_translator(name) if params.task == "translate" else {})
        write_text(outputs.mixture / "none.txt", "Only a language model has a mixture.\n")
        return
    store, device = load_store(TOKENS), device_after_training(params.entry(name).device)
    predictor = Predictor(load_model(outputs.model).network.to(device))
    valid, test = (HeldOut.read(name, split, store.vocabulary) for split in ("valid", "test"))
    mixture = fit_mixture(predictor, valid, test, wanted.cache_words)  # first: it needs most memory
    counts = store.vocabulary.all_counts
    adapted = fit_adaptation(predictor, counts, valid, test, mixture) if wanted.adapt else None
    quality, real_text = measure_quality(predictor, store, wanted.continuations, params.seed)
    analysis = Analysis(
        memory=measure_memory(predictor, store.valid, wanted.targets, params.seed),
        mixture=mixture,
        adapted=adapted,
        quality=quality,
        real_text=real_text,
    )
    ngram = outputs_of(NGRAM).model
    save_mixture(outputs.mixture, outputs.model, ngram, mixture, adapted)
    write_json(outputs.analysis, analysis.model_dump())
    print(f"{name}: wrote {outputs.analysis} and {outputs.mixture}")


def _of_translator(name: str) -> dict[str, object]:
    model = load_model(outputs_of(name).model)
    translating = Translating(model.network, model.vocabulary)
    return map_attention(translating, load_pair_store(TOKENS).valid).model_dump()
