"""Reading params.yaml, with one clear line for each kind of mistake."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from nextword.project.errors import NextwordError, listing
from nextword.project.params import Entry, Params
from nextword.project.task_settings import REASONS, is_used


def load_params(path: Path) -> Params:
    return validate(read_yaml(path), path.name)


def read_yaml(path: Path) -> Any:
    return parse_yaml(path, path.name)


def parse_yaml(source: Path | str, name: str) -> Any:
    """With DVC's own parser. PyYAML would read `1e-05` as a string and `no` as false."""
    try:
        return YAML(typ="safe", pure=True).load(source)
    except YAMLError as error:
        raise NextwordError(f"{name} is not valid YAML: {error}") from error


def validate(values: Any, file: str) -> Params:
    try:
        params = Params.model_validate(values)
    except ValidationError as error:
        # A mistyped key also shows as a missing one, and the first is the more useful to hear of.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        # A value that fits no side of `number | auto` is reported once for each side.
        sides = [found for found in error.errors() if found["loc"][:-1] == problem["loc"][:-1]]
        or_auto = any(found["loc"][-1:] == ("literal['auto']",) for found in sides)
        raise NextwordError(f"{file}: {_explain(problem)}{', or auto' * or_auto}") from error
    if problem_with_task := next(_misfits(params), None):
        raise NextwordError(f"{file}: {problem_with_task}")
    return params


def _misfits(params: Params) -> Iterator[str]:
    """A setting that the task would pass over must not seem to be in force."""
    if params.normalize.tokenizer == "auto" and params.task != "translate":
        yield "normalize.tokenizer is auto, but only a translator chooses its own: name one"
    places = [(name, name, value) for name, value in params if isinstance(value, BaseModel)]
    for name, entry in params.models.items():
        places += [(f"models.{name}", section, entry) for section in ("model", "train")]
    for place, section, given in places:
        for key, default in Params.model_fields[section].default:
            if not is_used(params.task, section, key) and getattr(given, key) != default:
                reason = REASONS.get(key, f"the task {params.task} has no use for it: delete it")
                yield f"{place}.{key} is set, but {reason}"


def _explain(problem: ErrorDetails) -> str:
    location = [str(part) for part in problem["loc"]]
    section: Any = Params
    depth = 0
    if location[:1] == ["models"] and len(location) > 2:
        section, depth = Entry, 2
    elif len(location) > 1 and isinstance(Params.model_fields[location[0]].default, BaseModel):
        section, depth = Params.model_fields[location[0]].annotation, 1
    key = ".".join(location[: max(depth + 1, 2)]) or "the file"
    if problem["type"] == "extra_forbidden":
        close = get_close_matches(location[-1], section.model_fields, 1)
        hint = f" (did you mean {close[0]}?)" if close else ""
        if homes := _sections_with(location[-1]):
            hint = f" (it belongs under {' or '.join(homes)})"
        return f"{key} is not a setting{hint}; allowed: {listing(section.model_fields, 30)}"
    if problem["type"] == "missing":
        return f"{key} is missing; allowed: {section.model_fields[location[-1]].description}"
    if location[-1:] == ["[key]"]:
        return f"models.{location[1]} must be a name of letters, then also digits, _ and -"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key} should hold settings as `name: value`, not {problem['input']!r:.60}"
    return not_allowed(key, problem)


def _sections_with(key: str) -> list[str]:
    sections = {name: field.default for name, field in Params.model_fields.items()}
    return [
        name
        for name, section in sections.items()
        if isinstance(section, BaseModel) and key in type(section).model_fields
    ]


def not_allowed(key: str, problem: ErrorDetails) -> str:
    allowed = problem["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return f"{key} is {problem['input']!r:.60}, but {allowed[0].lower()}{allowed[1:]}"
