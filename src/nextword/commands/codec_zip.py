"""corpus/text/ as a package of its own, `nextword_text`, in a zip that Python can import from.

It is the very code that made the model's ids, so the two cannot drift apart.
"""

import io
import zipfile
from pathlib import Path

from nextword.project.layout import PACKAGE

NAME = "nextword_text"
COMMENT = b"written by nextword export"
# The rules are only ever read, so any object with their names will do.
RENAMES = {
    "from nextword.project.params import": "from types import SimpleNamespace as",
    "from nextword.corpus.text": f"from {NAME}",
}


def zipped_codec() -> bytes:
    sources = {
        file.name: file.read_text("utf-8") for file in (PACKAGE / "corpus/text").glob("*.py")
    }
    sources["__init__.py"] += (
        f"\nfrom {NAME}.codec import Codec\nfrom {NAME}.exported import Exported\n"
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.comment = COMMENT
        for name, source in sorted(sources.items()):
            for old, new in RENAMES.items():
                source = source.replace(old, new)
            archive.writestr(zipfile.ZipInfo(f"{NAME}/{name}"), source, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def is_codec(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment == COMMENT
