"""A translator from start to end, and then at work through each interface."""

from functools import partial
from itertools import cycle, islice
from pathlib import Path

from inference import MODEL, SCRIPT
from workspace import seconds, workspace

import nextword
from nextword.corpus.normalized import read_table
from nextword.project.layout import METRICS, NORMALIZED

STAGES = ("normalize", "vocab", "ngram", "train lstm", "evaluate lstm", "analyze lstm", "report")
ALONE, MANY = 200, 3000  # texts


def translation(multi30k: Path) -> None:
    print(f"translate, on {multi30k.name}")
    with workspace() as project:
        project.configure(multi30k, "translate", {"column": "de", "target": "en"})
        for stage in STAGES:
            print(f"  {stage}: {project.stage(*stage.split())}", flush=True)
        print((project.root / METRICS / "comparison.md").read_text())
        model = nextword.load(project.root / MODEL)
        assert isinstance(model, nextword.Translator)
        held_out = read_table(project.root / NORMALIZED, "test")["text"].to_pylist()
        texts = list(islice(cycle(held_out), MANY))
        for beams in (1, 5):
            each = map(partial(model.translate, beams=beams), texts[:ALONE])
            alone = ALONE / seconds(partial(list, each))
            batched = MANY / seconds(partial(list, model.translate_all(texts, beams)))
            print(
                f"  {beams} beams: {alone:,.0f} texts/s one at a time, {batched:,.0f} in batches, "
                f"or {batched / alone:.1f} times as fast"
            )
        for count in (10, MANY):
            (file := project.root / "texts.txt").write_text("\n".join(texts[:count]))
            command = project.python(SCRIPT, "translate", MODEL, file)
            print(f"  the command, {count:,} texts: {command}, {count / command.seconds:,.0f}/s")
