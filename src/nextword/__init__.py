"""Word-level RNN, GRU and LSTM language models of your own text. Start with `nextword.load`."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nextword.inference.api import Continuation, Generation, Model
    from nextword.inference.context import Context, Prediction
    from nextword.inference.labellers_at_work import Classified, Classifier, Span, Tagged, Tagger
    from nextword.inference.loading import load
    from nextword.inference.scored import Scored
    from nextword.inference.translator_at_work import Translated, Translator
    from nextword.project.errors import NextwordError
    from nextword.project.mix import Cache
    from nextword.project.params import Decoding
else:

    def __getattr__(name: str) -> object:
        """Torch takes a second to import, so it waits until something here is asked for."""
        if name not in __all__:
            raise AttributeError(f"module 'nextword' has no attribute {name!r}")
        from nextword.inference import api, labellers_at_work, loading, translator_at_work

        homes = api, labellers_at_work, loading, translator_at_work
        return next(getattr(home, name) for home in homes if hasattr(home, name))


__all__ = [
    "Cache",
    "Classified",
    "Classifier",
    "Context",
    "Continuation",
    "Decoding",
    "Generation",
    "Model",
    "NextwordError",
    "Prediction",
    "Scored",
    "Span",
    "Tagged",
    "Tagger",
    "Translated",
    "Translator",
    "load",
]


def _started_by_old_project() -> bool:
    """A project of release 0.1.0 runs modules that are gone, and only this file runs before."""
    old_stage = "nextword.commands.mirror"
    if sys.argv == ["-m"]:  # Python is still looking for the module to run
        return sys.orig_argv[-1:] == [old_stage]
    main = getattr(sys.modules.get("__main__"), "__file__", None) or ""
    if "stages" not in main:
        return False
    from pathlib import Path

    script = Path(main)
    try:
        return (
            script.parent.name == "stages"
            and b"\nfrom nextword.project.stage import " in script.read_bytes()
            and old_stage.encode() in script.parent.with_name("dvc.yaml").read_bytes()
        )
    except OSError:
        return False


if _started_by_old_project():
    sys.exit("error: an older nextword made this project: run `nextword upgrade` in its folder")
