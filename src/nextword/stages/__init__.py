"""Each stage's body, as `NAME.main`, and the two ways in which a project's scripts run one."""

import gc
import os
import sys
from collections.abc import Callable

from nextword.project.errors import NextwordError, listing, one_line_errors
from nextword.project.layout import PARAMS
from nextword.project.parallel import end_with
from nextword.project.params import Params
from nextword.project.params_file import load_params

PARENT = os.getppid()  # noted now, as DVC may be killed while slower modules are imported


def run_stage(main: Callable[[Params], None]) -> None:
    if "DVC_STAGE" in os.environ:
        # Killing DVC leaves its stage running, and that orphan would overwrite the next run's work.
        end_with(PARENT)
    gc.freeze()  # or every collection, and the exit, would walk all that the imports made
    with one_line_errors():
        main(params_in_force())


def params_in_force() -> Params:
    """Those of params.yaml, with what is taken over from a parent."""
    params = load_params(PARAMS)
    if not params.starts_from:
        return params
    from nextword.tokens.parents import with_parents

    return with_parents(params)


def run_model_stage(main: Callable[[Params, str], None]) -> None:
    """For a stage that is run once for each entry of `models`, named on its command line."""

    def with_name(params: Params) -> None:
        name = " ".join(sys.argv[1:])
        if name not in params.models:
            raise NextwordError(f"name an entry of models in {PARAMS}: {listing(params.models)}")
        main(params, name)

    run_stage(with_name)
