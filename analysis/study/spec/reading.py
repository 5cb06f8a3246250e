"""A study file's text to checked settings."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from analysis.errors import InputError, quote
from analysis.readers.delimited import encoding_of
from analysis.readers.files import existing
from analysis.study.spec.settings import Settings

_LARGEST = 5_000_000


def read_settings(path: Path) -> Settings:
    if existing(path).stat().st_size > _LARGEST:
        raise InputError(f"{path.name} is over 5 MB, too large for a study file. Name the right file.")
    data = path.read_bytes()
    return parse_settings(data.decode(encoding_of(data, path.name)).removeprefix("\ufeff"), path.name)


def parse_settings(text: str, source: str) -> Settings:
    try:
        keys = tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{source} nests its brackets too deeply to be a study file.") from None
    except ValueError as error:  # besides its own error, tomllib passes on that of an overlong number
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
        if re.search("[“”‘’]", line):
            remedy = 'Use straight quotation marks ("), not curly ones.'
        elif "\\" in line:
            remedy = "Write a path with / in place of \\, or put it in single quotation marks."
        else:
            remedy = "Write each key once, as key = value, with text in quotation marks."
        shown = f"\n    {line[:200]}\n" if line else " "
        raise InputError(f"{source} is not valid TOML: {error}.{shown}{remedy}") from None
    return check_settings(keys, source)


def check_settings(keys: dict[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(keys)
    except ValidationError as error:
        # A value that may take several forms fails once for each; the deepest failure is the telling one.
        problems = error.errors()
        first = [p for p in problems if p["loc"][:3] == problems[0]["loc"][:3]]
        raise InputError(_explain(max(first, key=lambda p: len(p["loc"])), source)) from None


def _explain(problem: Any, source: str) -> str:
    parts = [p for p in problem["loc"] if isinstance(p, str) and not re.search(r"\w\[|^(bool|str|\[key\])$", p)]
    place = f"{source}, {'.'.join(parts)}" if parts else source
    if problem["type"] == "value_error":
        return f"{place}: {problem['ctx']['error']}"
    if parts[-1:] == ["scale"]:
        return f"{place}: write the scale as two numbers, [lowest, highest], as in [1, 5]."
    if problem["type"] == "missing":
        return f"{place}: this is required. Add it; `recstudy init RESPONSES` drafts a study file."
    rule = re.sub(r"dictionary.*", "table", problem["msg"].replace("Input", "it").replace("tuple", "list"))
    return f"{place}: {quote(problem['input'], 60)} does not fit; {rule[0].lower()}{rule[1:]}."
