"""The study file of a shared folder.

It is built from the Study, not copied. So it has nothing on how the original files were read, filtered or joined,
which is where paths and identifiers would stand.
"""

import re
from typing import Any

import tomli_w

from analysis.readers.keys import natural
from analysis.sharing.table import SharedTable, scale_of
from analysis.stats.sem.categories import find_categoricals
from analysis.study.model import Scale, Study, Variable
from analysis.study.privacy import REMOVED, without_identifiers

DATA = "data.csv"
_NOTE = (
    "These are the shared data of the study: people have new identifiers, those who were excluded are absent, and "
    "some features may be coarsened. See codebook.csv."
)
_PATH = re.compile(r"(?<!\S)(~?/|[A-Za-z]:[\\/]|\\\\)[^\s/\\]+[/\\]\S*")
_SPREAD_LIST = re.compile(r" = \[\n((?:    [^\n{]*,\n)+)\]$", re.MULTILINE)

Keys = dict[str, Any]


def shared_title(study: Study) -> str:
    (title,) = without_identifiers([_PATH.sub(REMOVED, study.title)], study.participants)
    return title


def shared_model(study: Study) -> str | None:
    """The path model without its comments, and without the names of rare categories."""
    text = study.settings.paths.model
    if not text:
        return None
    for categorical in find_categoricals(study).values():
        text = categorical.hide_rare(text)
    levels = [level for variable in study.features.values() for level in variable.levels]
    names = [
        name for name in (*study.variables, *study.conditions, *study.factor_labels, *levels) if set("#!") & set(name)
    ]
    no_comment = "|".join(["`[^`\n]*`", *map(re.escape, sorted(names, key=len, reverse=True))])
    return re.sub(rf"({no_comment})|[ \t]*[#!].*", lambda match: match[1] or "", text)


def _ends(scale: Scale) -> list[float]:
    return [int(end) if end == int(end) else end for end in (scale.low, scale.high)]


def _responses(study: Study, table: SharedTable) -> Keys:
    keys: Keys = {"file": DATA, "decimal": ".", "participant": table.participant, "stimulus": table.stimulus or False}
    if table.factors:
        keys |= {"condition": table.factors, "conditions": study.conditions}
    if len(table.factors) > 1:
        keys["levels"] = dict(study.factor_levels)
    if table.position:
        keys["position"] = table.position
    return keys


def _measure(study: Study, measure: Variable, headers: list[str]) -> Keys:
    keys: Keys = {"items": headers, "once": measure.per_person}
    if measure.kind != "rating":
        keys["kind"] = measure.kind
    if measure.better != "higher" or "better" in study.settings.measures[measure.name].model_fields_set:
        keys["better"] = measure.better
    scale = scale_of(study, measure)
    if scale and measure.kind != "binary":
        keys["scale"] = _ends(scale)
    turned = [header for header, item in zip(headers, measure.items, strict=True) if item.reversed]
    if turned:
        keys["reverse"] = turned
    if measure.unit:
        keys["unit"] = measure.unit
    return keys


def _preferences(study: Study, table: SharedTable) -> Keys:
    preferences = {}
    for name, preference in study.preferences.items():
        keys: Keys = {"reverse": []}
        for kind, variable in (("importance", preference.importance), ("level", preference.level)):
            if variable and variable.scale:
                keys |= {kind: table.preferences[variable.name], "scale": _ends(variable.scale)}
                if variable.reversed:
                    keys["reverse"].append(keys[kind])
        preferences[name] = keys
    return preferences


def _features(study: Study) -> Keys:
    """A recoding that changes nothing keeps the order of categories, and with it a path's reference."""
    if not study.features:
        return {}
    categorical = {name: feature.levels for name, feature in study.features.items() if feature.levels}
    recode = {
        name: {level: level for level in levels}
        for name, levels in categorical.items()
        if list(levels) != sorted(levels, key=natural)
    }
    features = {"columns": list(study.features), "categorical": list(categorical), "missing": []}
    return {"features": [features], "recode": recode}


def _analyses(study: Study) -> Keys:
    settings = study.settings
    keys = settings.model_dump(include={"contrasts", "paths", "impact", "hypotheses"}, exclude_defaults=True)
    covariates = settings.contrasts.covariates
    if covariates:
        column = settings.responses.position
        keys["contrasts"]["covariates"] = ["position" if name == column else name for name in covariates]
    described = (
        [name for name in settings.participants.variables if name in study.variables] if settings.participants else []
    )
    if described:
        keys["participants"] = {"variables": described}
    return keys


def _on_one_line(spread: re.Match[str]) -> str:
    """tomli_w gives each entry of a list a line, even those of [1, 5]."""
    entries = " ".join(line.strip() for line in spread[1].split("\n")).rstrip(", ")
    return f" = [{entries}]" if len(entries) < 100 else spread[0]


def study_file(study: Study, table: SharedTable) -> str:
    """`study` has the title, path model and features that are to be shared."""
    keys: Keys = {"title": study.title, "simulated": study.settings.simulated, "note": _NOTE}
    if study.measures:
        keys["goal"] = study.goal or False
    keys |= {
        "responses": _responses(study, table),
        "measures": {name: _measure(study, measure, table.items[name]) for name, measure in study.measures.items()},
        "preferences": _preferences(study, table),
        "choices": dict(table.choices),
        **_features(study),
        **_analyses(study),
    }
    text = tomli_w.dumps({key: value for key, value in keys.items() if value != {}}, multiline_strings=True)
    return _SPREAD_LIST.sub(_on_one_line, text)
