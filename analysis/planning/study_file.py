"""The study file of a survey kit. It reads the export of the kit's questionnaire, in words or in numbers."""

from collections.abc import Mapping

import tomli_w

from analysis.planning.questions import ATTENTION_CHECK, ATTENTIVE_ANSWER, QUALITIES


def _measures() -> dict[str, object]:
    return {
        name: {"items": quality.tag + "_{position}", "reverse": quality.reversed} for name, quality in QUALITIES.items()
    }


def _preferences() -> dict[str, object]:
    preferences: dict[str, object] = {}
    for name, quality in QUALITIES.items():
        if not quality.importance:
            continue
        columns: dict[str, object] = {"importance": f"imp_{quality.tag}"}
        if quality.level:
            columns |= {"level": f"lev_{quality.tag}", "reverse": []}
        preferences[name] = columns
    return preferences


def study_file(assignment: str, lists: Mapping[str, str]) -> str:
    """The text of study.toml, given the assignment's path and the keys of its [lists] table, if it has one."""
    attentive_code = ATTENTION_CHECK.choices.index(ATTENTIVE_ANSWER) + 1  # in an export of numbers
    keys: dict[str, object] = {
        "title": "A study of recommenders",
        "responses": {"file": "responses.csv", "participant": "participant", "scale": [1, 5]},
        "assignment": {"file": assignment},
        "measures": _measures(),
        "preferences": _preferences(),
        "themes": {"text": "wishes"},
        "exclude": {"attention": {ATTENTION_CHECK.tag: [ATTENTIVE_ANSWER, str(attentive_code)]}},
    }
    if lists:
        keys["lists"] = lists
    return f"# Save the survey tool's export beside this file, as responses.csv.\n{tomli_w.dumps(keys)}"
