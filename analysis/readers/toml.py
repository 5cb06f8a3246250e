"""TOML files, which are UTF-8 by their specification."""

import re
import tomllib
from pathlib import Path
from typing import Any

from analysis.errors import InputError
from analysis.readers.files import existing

_LARGEST_BYTES = 5_000_000


def read_toml(path: Path) -> dict[str, Any]:
    if existing(path).stat().st_size > _LARGEST_BYTES:
        raise InputError(f"{path.name} is over 5 MB, too large for a study file. Name the right file.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError(f"{path.name} is not in UTF-8, as TOML must be. Save it again with that encoding.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Close it in other programs.") from None
    return parse_toml(text, path.name)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{source} nests its brackets too deeply to be a study file.") from None
    except ValueError as error:  # besides its own error, tomllib passes on that of an overlong number
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
        shown = f"\n    {line[:200]}\n" if line else " "
        raise InputError(f"{source} is not valid TOML: {error}.{shown}{_remedy(line)}") from None


def _remedy(line: str) -> str:
    if re.search("[“”‘’]", line):
        return 'Use straight quotation marks ("), not curly ones.'
    if "\\" in line:
        return "Write a path with / in place of \\, or put it in single quotation marks."
    return "Write each key once, as key = value, with text in quotation marks."
