"""Paths as files that are passed around spell them."""

import os
from pathlib import Path


def relative(file: Path, folder: Path) -> str:
    """A file's path as a study file in `folder` spells it."""
    try:
        return Path(os.path.relpath(file.resolve(), folder.resolve())).as_posix()
    except ValueError:  # another drive
        return file.resolve().as_posix()
