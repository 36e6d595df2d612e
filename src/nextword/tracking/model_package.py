"""A model's folder in MLflow's format, with its signature and nextword's code."""

import json
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType, Array, Map, Object, Property

from nextword.project.files import files_under
from nextword.project.formats import LABEL
from nextword.project.layout import PACKAGE
from nextword.reporting.served import options_for

LOADER = "nextword.reporting.served"  # part of the stored format: MLflow opens a model by it
LIBRARIES = """nltk numpy pandas platformdirs pyarrow pydantic ruamel.yaml safetensors sentencepiece
torch""".split()


@contextmanager
def packaged(model: Path, run_id: str, model_id: str | None) -> Iterator[Path]:
    """A scratch folder in MLflow's format. It carries nextword's code, so it needs no index."""
    versions = (f"{name}=={metadata.version(name).partition('+')[0]}" for name in LIBRARIES)
    with tempfile.TemporaryDirectory() as scratch:
        code, description = Path(scratch, "nextword.zip"), Model(run_id=run_id, model_id=model_id)
        _zip_code(code)
        pyfunc.save_model(
            folder := Path(scratch, "model"),
            loader_module=LOADER,
            data_path=str(model),
            code_paths=[str(code)],
            mlflow_model=description,
            signature=_signature(json.loads((model / LABEL).read_bytes())),
            input_example=pd.DataFrame({"text": ["he was"]}),
            pip_requirements=list(versions),
        )
        # MLflow puts this on Python's path, and Python imports from a zip as from a folder.
        description.flavors[pyfunc.FLAVOR_NAME][pyfunc.CODE] = f"code/{code.name}"
        description.save(str(folder / "MLmodel"))
        yield folder


def _zip_code(archive: Path) -> None:
    """One upload for all the modules, and no stray file, such as an editor's, with its paths."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for file in files_under(PACKAGE):
            if file.suffix == ".py":
                packed.write(file, file.relative_to(PACKAGE.parent))


def _signature(config: dict[str, Any]) -> ModelSignature:
    task = config.get("task", "language")
    text, real, whole, flag = DataType.string, DataType.double, DataType.long, DataType.boolean
    kinds = {str: text, float: real, int: whole, bool: flag}

    def records(**fields: DataType) -> Array:
        return Array(Object([Property(name, kind) for name, kind in fields.items()]))

    def option(name: str, default: Any) -> ParamSpec:
        if isinstance(default, list):
            return ParamSpec(name, text, default, shape=(-1,))
        return ParamSpec(name, kinds[type(default)], default)

    language: dict[str, Any] = {
        **dict.fromkeys(("log_probability", "ranking_score", "perplexity"), real),
        **dict.fromkeys(("targets", "unknown_words"), whole),
        "text": text,
        "words": records(
            word=text, surprisal=real, spelled_surprisal=real, unknown=flag, start=whole, end=whole
        ),
        "next_words": records(word=text, probability=real, ends=flag),
        **dict.fromkeys(("continuations", "unknown_prompt_words"), Array(text)),
    }
    classify = {"label": text, "probability": real, "probabilities": Map(real), "text": text}
    spans = records(kind=text, text=text, start=whole, end=whole)
    lists = {"words": Array(text), "tags": Array(text), "offsets": Array(Array(whole))}
    outputs: Any = {
        "language": language,
        "classify": classify,
        "tag": {"text": text, **lists, "spans": spans},
        "translate": {"translation": text, "text": text},
    }[task]
    outputs["vector"], options = Array(real), options_for(task)
    inputs = [ColSpec(text, "text", required=task != "tag")]
    if task == "tag":
        inputs.append(ColSpec(Array(text), "words", required=False))
    if config["architecture"].get("conditions"):
        inputs.append(ColSpec(AnyType(), "condition", required=False))  # a number, or a blank
    return ModelSignature(
        Schema(list(inputs)),
        Schema([ColSpec(kind, name, required=False) for name, kind in outputs.items()]),
        ParamSchema(list(map(option, options, options.values()))),
    )
