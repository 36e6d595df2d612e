"""Keeping the meaning of a params.yaml from release 0.1.0, where a default has changed since."""

from nextword.commands.template import editable_yaml
from nextword.project.errors import listing
from nextword.project.files import write_bytes
from nextword.project.layout import PARAMS
from nextword.project.params_file import load_params

OLD_DEFAULTS: dict[str, dict[str, float]] = {
    "model": {"embedding": 96, "units": 160, "dropout": 0.0},
    "train": {"epochs": 2, "seq_len": 32, "batch_tokens": 1024, "patience": 5}
    | {"learning_rate": 0.005, "weight_decay": 0.05},
}
OLD_MODELS = [
    "rnn: {cell: rnn, learning_rate: 0.0025}",
    "gru: {cell: gru, learning_rate: 0.004}",
    "lstm: {cell: lstm}",
]


def keep_published_counts() -> None:
    """Rules that leave a text alone are for a published corpus, which placeholders would change."""
    rules = load_params(PARAMS).normalize
    rewrites = rules.strip_html or rules.lowercase or rules.strip_punctuation
    if rewrites or "placeholders" in rules.model_fields_set:
        return
    _add_settings("normalize", ["placeholders: false"])
    print(f"added normalize.placeholders: false to {PARAMS}, so that the corpus's counts stay")


def keep_old_defaults() -> None:
    """A key that was left out had a number, and would now be `auto`."""
    for section, defaults in OLD_DEFAULTS.items():
        given = getattr(load_params(PARAMS), section).model_fields_set
        if missing := [key for key in defaults if key not in given]:
            _add_settings(section, [f"{key}: {defaults[key]}" for key in missing])
            print(f"wrote the old defaults of {listing(missing)} into {PARAMS}, under {section}")
    if "models" not in load_params(PARAMS).model_fields_set:
        _add_settings("models", OLD_MODELS)
        print(f"wrote the old default models, with their learning rates, into {PARAMS}")


def _add_settings(section: str, settings: list[str]) -> None:
    """They are inserted before the first key, so that every other byte stays."""
    lines = PARAMS.read_bytes().decode("utf-8-sig").splitlines(keepends=True)
    mapping = editable_yaml().load("".join(lines))
    if section in mapping:
        mapping = mapping[section]
    else:
        settings = [f"{section}: {{{', '.join(settings)}}}"]
    after_brace = [mapping.lc.line, mapping.lc.col + 1]
    row, column = min((at[:2] for at in (mapping.lc.data or {}).values()), default=after_brace)
    ending = "\r\n" if lines[row].endswith("\r\n") else "\n"
    gap = ", " if not mapping or mapping.fa.flow_style() else ending + " " * column
    inserted = "".join(setting + gap for setting in settings)
    lines[row] = lines[row][:column] + inserted + lines[row][column:]
    write_bytes(PARAMS, "".join(lines).encode())
