"""A choice as columns of data.csv, with a row for each answer, and as the keys that read them again."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.sharing.columns import Headers, SharedColumn, texts
from analysis.study.model import Study
from analysis.study.model.choice import UNRANKED, Choice

_TWO_WAY = (1.0, 3.0)  # the left, a tie and the right


@dataclass(frozen=True, eq=False)
class SharedChoice:
    columns: list[SharedColumn]
    keys: dict[str, Any]


def _option_column(choice: Choice, name: str, description: str, codes: np.ndarray) -> SharedColumn:
    return SharedColumn(name, "choice", description, "; ".join(choice.options), texts(codes, choice.options))


def _sides(study: Study, choice: Choice, headers: Headers) -> SharedChoice:
    low, high = _TWO_WAY
    if choice.form == "scale":
        low, high = study.settings.choices[choice.name].ends or study.settings.responses.scale or _TWO_WAY
    columns = [
        _option_column(choice, headers.claim(f"{choice.name}_{side}"), f"The option on the {side}", codes)
        for side, codes in zip(("left", "right"), choice.shown.T, strict=True)
    ]
    points = (high - choice.merit[:, 0] * (high - low)).round(10)
    values = f"{low:g} (the left wins) to {high:g} (the right wins); the middle is a tie"
    columns.append(SharedColumn(headers.claim(f"{choice.name}_answer"), "choice", "The answer", values, points))
    keys = dict(zip(("left", "right", "answer"), (column.name for column in columns), strict=True))
    return SharedChoice(columns, {**keys, "scale": [low, high]})


def _pick(choice: Choice, headers: Headers) -> SharedChoice:
    picked = choice.shown[np.arange(len(choice)), choice.merit.argmax(axis=1)]
    pick = _option_column(choice, headers.claim(f"{choice.name}_pick"), "The option that was picked", picked)
    among = [
        _option_column(choice, headers.claim(f"{choice.name}_offer{place}"), "An option that was on offer", codes)
        for place, codes in enumerate(choice.shown.T, start=1)
    ]
    return SharedChoice([pick, *among], {"pick": pick.name, "among": [column.name for column in among]})


def _ranks(choice: Choice, headers: Headers) -> SharedChoice:
    stem = headers.claim(f"{choice.name}_rank")
    columns = []
    for code, option in enumerate(choice.options):
        is_ranked = (choice.shown == code) & (choice.merit != UNRANKED)
        ranks = np.fmax.reduce(np.where(is_ranked, -choice.merit, np.nan), axis=1)
        name = headers.claim(f"{stem}_{option}")
        columns.append(SharedColumn(name, "choice", f"The rank of {option}", "1 is the best", ranks))
    some_below = ((choice.shown >= 0) & (choice.merit == UNRANKED)).any()
    return SharedChoice(columns, {"ranks": stem + "_{option}", "unranked": "last" if some_below else "unseen"})


def _by_stimulus(shared: SharedChoice, stimulus: np.ndarray) -> SharedChoice:
    """A set of columns for each stimulus, since the ratings have none and so leave no room for one column of them."""
    columns = []
    for code in np.unique(stimulus):
        for column in shared.columns:
            cells = column.cells.copy()
            cells[stimulus != code] = "" if column.is_text else np.nan
            columns.append(replace(column, name=f"{column.name}_{code + 1}", cells=cells))
    keys = dict(shared.keys)
    for key in keys.keys() & {"left", "right", "answer", "pick"}:
        keys[key] += "_{stimulus}"
    if "among" in keys:
        keys["among"] = [name + "_{stimulus}" for name in keys["among"]]
    return SharedChoice(columns, keys)


def share_choice(study: Study, choice: Choice, headers: Headers, has_stimulus_column: bool) -> SharedChoice:
    if choice.has_sides:
        shared = _sides(study, choice, headers)
    elif choice.form == "pick":
        shared = _pick(choice, headers)
    else:
        shared = _ranks(choice, headers)
    if choice.stimulus is not None and not has_stimulus_column:
        shared = _by_stimulus(shared, choice.stimulus)
    return replace(shared, keys={**shared.keys, "options": list(choice.options)})
