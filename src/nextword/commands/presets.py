"""Writing params.yaml: afresh, as the defaults plus a preset, or with another corpus or parent."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from ruamel.yaml import YAML

from nextword.commands.template import as_yaml, editable_yaml
from nextword.project.errors import NextwordError, listing
from nextword.project.files import write_bytes, write_text
from nextword.project.layout import PARAMS, PRESETS, STATE
from nextword.project.params import Params
from nextword.project.params_file import load_params, parse_yaml, validate
from nextword.project.task_settings import is_used

COMMENT_COLUMN = 30
PLAIN = re.compile(r"(?!(?:true|false|null)$)[a-z][\w/.-]*", re.ASCII | re.IGNORECASE)
LAST_WRITTEN = STATE / "params-as-written.yaml"


Changes = dict[str, dict[str, Any]]  # keys, by their section


def change_params(changes: Changes) -> None:
    """Set some keys, and keep every other edit and comment."""
    load_params(PARAMS)  # a mistake in it gets its own line
    was_unedited = _is_unedited()
    values = editable_yaml().load(PARAMS)
    _apply(changes, values)
    text = as_yaml(values)
    validate(YAML(typ="safe", pure=True).load(text), PARAMS.name)
    write_text(PARAMS, text)
    if was_unedited:
        write_text(LAST_WRITTEN, text)


def apply_preset(name: str, changes: Changes) -> Path | None:
    """Rewrite params.yaml, and return the backup of the old one if the user had edited it."""
    text = render(preset_params(name, _projects_presets(), changes))
    backup = None
    if PARAMS.exists() and not _is_unedited() and PARAMS.read_bytes() != text.encode():
        names = (Path(f"params.backup-{number}.yaml") for number in count(1))
        backup = next(path for path in names if not path.exists())
        write_bytes(backup, PARAMS.read_bytes())
    write_text(PARAMS, text)
    write_text(LAST_WRITTEN, text)
    return backup


def task_after(preset: str | None) -> str:
    return (preset_params(preset, _projects_presets(), {}) if preset else load_params(PARAMS)).task


def _projects_presets() -> dict[str, str]:
    return {path.stem: path.read_text("utf-8") for path in sorted(PRESETS.glob("*.yaml"))}


def preset_params(name: str, known: dict[str, str], changes: Changes) -> Params:
    """`known` has each preset's text."""
    if name != "default" and name not in known:
        raise NextwordError(f"there is no preset {name}; there are: {listing(['default', *known])}")
    values = parse_yaml(known.get(name, ""), f"{name}.yaml") or {}
    _apply(changes, values)
    return validate(values, f"preset {name}")


def _apply(changes: Changes, values: Any) -> None:
    """A parent has one cell, so the usual three entries become the one that can start from it."""
    usual = {name: {"cell": name} for name in Params().models}
    for section, keys in changes.items():
        if section != "models":
            values.setdefault(section, {}).update(keys)
        elif values.get(section, usual) in (usual, *({k: v} for k, v in usual.items())):
            values[section] = keys


def render(params: Params) -> str:
    """params.yaml, with a comment on every key."""
    blocks = []
    for key, field in Params.model_fields.items():
        value = getattr(params, key)
        if isinstance(value, BaseModel):
            settings = type(value).model_fields.items()
            lines = [
                _line(f"  {k}: {_flow(getattr(value, k))}", f.description)
                for k, f in settings
                if f.description and is_used(params.task, key, k)
            ]
            unused = _line(f"{key}: {{}}", "of no use to this task, but DVC looks for it")
            lines.insert(0, f"{key}:" if lines else unused)
        elif isinstance(value, dict):
            lines = [_line(f"{key}:", field.description)]
            for name, run in value.items():
                own = {"cell": run.cell, **run.model_dump(exclude_unset=True)}
                lines.append(f"  {_flow(name)}: {_flow(own)}")
        else:
            lines = [_line(f"{key}: {_flow(value)}", field.description)]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _is_unedited() -> bool:
    as_written = [LAST_WRITTEN.read_bytes()] if LAST_WRITTEN.exists() else []
    return PARAMS.read_bytes() in (render(Params()).encode(), *as_written)


def _line(setting: str, comment: str | None) -> str:
    return f"{setting:<{COMMENT_COLUMN}}  # {comment}"


def _flow(value: Any) -> str:
    """JSON is YAML; only quotes that are plainly needless are left off."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, str) and PLAIN.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
