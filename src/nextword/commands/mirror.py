"""Copy the installed code to where a project's stages can depend on it."""

import shutil

from nextword.project.errors import one_line_errors
from nextword.project.layout import CODE, PACKAGE

if __name__ == "__main__":
    with one_line_errors():
        ignored = shutil.ignore_patterns("__pycache__", "template")
        shutil.copytree(PACKAGE, CODE, ignore=ignored, dirs_exist_ok=True)
