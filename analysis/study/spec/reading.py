"""A study file's text to checked settings."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from analysis.errors import InputError, quote
from analysis.readers.toml import parse_toml, read_toml
from analysis.study.spec.settings import Settings


def read_settings(path: Path) -> Settings:
    return check_settings(read_toml(path), path.name)


def parse_settings(text: str, source: str) -> Settings:
    return check_settings(parse_toml(text, source), source)


def check_settings(keys: dict[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(keys)
    except ValidationError as error:
        raise InputError(explain(error, source)) from None


def explain(error: ValidationError, source: str) -> str:
    """pydantic's complaint as a message that names the key and what it should hold."""
    # A value that may take several forms fails once for each; the deepest failure is the telling one.
    problems = error.errors()
    about_first_key = [problem for problem in problems if problem["loc"][:3] == problems[0]["loc"][:3]]
    problem = max(about_first_key, key=lambda problem: len(problem["loc"]))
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
