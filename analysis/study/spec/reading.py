"""Read a study file into checked settings, and word what is wrong with it."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from analysis.errors import InputError, quote
from analysis.readers.toml import parse_toml, read_toml
from analysis.study.spec.settings import Settings

# Among the keys that lead to a value, pydantic also names the types that it tried, such as "tuple[str, ...]".
_TYPE_NAME = re.compile(r"\w\[|^(bool|str|\[key\])$")


def read_settings(path: Path) -> Settings:
    return check_settings(read_toml(path), path.name)


def parse_settings(text: str, source: str) -> Settings:
    return check_settings(parse_toml(text, source), source)


def check_settings(keys: dict[str, Any], source: str) -> Settings:
    """Check a study file's keys. `source` names the file in a message."""
    try:
        return Settings.model_validate(keys)
    except ValidationError as error:
        raise InputError(explain(error, source)) from None


def explain(error: ValidationError, source: str) -> str:
    """Turn pydantic's complaint into a message that names the key and what it should hold."""
    # A value that may take several forms fails once for each; the deepest failure is the telling one.
    problems = error.errors()
    first_key = problems[0]["loc"][:3]
    about_first_key = [problem for problem in problems if problem["loc"][:3] == first_key]
    problem = max(about_first_key, key=lambda problem: len(problem["loc"]))

    keys = [step for step in problem["loc"] if isinstance(step, str) and not _TYPE_NAME.search(step)]
    place = f"{source}, {'.'.join(keys)}" if keys else source
    if problem["type"] == "value_error":  # one of our own checks, which has its own words
        return f"{place}: {problem['ctx']['error']}"
    if keys and keys[-1] == "scale":
        return f"{place}: write the scale as two numbers, [lowest, highest], as in [1, 5]."
    if problem["type"] == "missing":
        return f"{place}: this is required. Add it; `recstudy init RESPONSES` drafts a study file."
    return f"{place}: {quote(problem['input'], 60)} does not fit; {_in_terms_of_toml(problem['msg'])}."


def _in_terms_of_toml(rule: str) -> str:
    """Turn "Input should be a valid tuple" into "it should be a valid list"."""
    rule = rule.replace("Input", "it").replace("tuple", "list")
    rule = re.sub(r"dictionary.*", "table", rule)
    return rule[0].lower() + rule[1:]
