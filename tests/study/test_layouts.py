"""Any study, written in any layout and format and read back, is the same study."""

import numpy as np
import pandas as pd
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis

WORDS = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
SPELLINGS = {"numbers": list("12345"), "words": WORDS, "both": [f"{n + 1} - {word}" for n, word in enumerate(WORDS)]}


def names(prefix, most):
    tails = st.text("abé 1&<%$'\",;[]", max_size=5).map(lambda text: " ".join(f"{prefix}{text}".split()))
    return st.lists(tails, min_size=1, max_size=most, unique=True)


@st.composite
def studies(draw):
    people = draw(names("p", 5))
    conditions = draw(names("C", 3))
    measures = draw(names("m", 3))
    # One person's answers differ between conditions, or a measure would count as asked once.
    rows = [["first", n, condition, *[n] * len(measures)] for n, condition in enumerate(conditions, start=1)]
    for person in people:
        seen = draw(st.permutations(conditions))[: draw(st.integers(1, len(conditions)))]
        for position, condition in enumerate(seen, start=1):
            given = [draw(st.integers(1, 5)), *(draw(st.sampled_from([np.nan, 1, 2, 3, 4, 5])) for _ in measures[1:])]
            rows.append([person, position, condition, *given])
    return pd.DataFrame(rows, columns=["participant", "position", "condition", *measures])


def as_long(table, measures, folder):
    return table, {"responses": {"condition": "condition"}, "measures": {name: name for name in measures}}


def as_wide(table, measures, folder):
    wide = table.pivot(index="participant", columns="condition", values=measures)
    wide.columns = [f"{measure}_{condition}" for measure, condition in wide.columns]
    return wide.reset_index(), {"measures": {name: f"{name}_{{condition}}" for name in measures}}


def as_pages(table, measures, folder):
    table[["participant", "position", "condition"]].to_csv(folder / "assignment.csv", index=False)
    pages = table.pivot(index="participant", columns="position", values=measures).sort_index(axis=1, level=1)
    keys = {"assignment": {"file": "assignment.csv"}, "measures": {name: name for name in measures}}
    return pages.droplevel(1, axis=1).reset_index(), keys


@settings(max_examples=200)
@given(
    truth=studies(),
    layout=st.sampled_from([as_long, as_wide, as_pages]),
    spelling=st.sampled_from(list(SPELLINGS)),
    form=st.sampled_from([(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16"), None]),
    reverse=st.booleans(),
)
def test_round_trip(tmp_path_factory, truth, layout, spelling, form, reverse):
    folder = tmp_path_factory.mktemp("study")
    measures = list(truth.columns[3:])
    given = 6 - truth[measures] if reverse else truth[measures]
    cells = given.map(lambda point: "" if np.isnan(point) else SPELLINGS[spelling][int(point) - 1])
    table, keys = layout(truth.drop(columns=measures).join(cells), measures, folder)
    table = table.sample(frac=1, random_state=0)
    file = folder / ("r.csv" if form else "r.xlsx")
    if form:
        separator, encoding = form
        table.to_csv(file, sep=separator, encoding=encoding, index=False)
    else:
        table.to_excel(file, index=False)
    keys["responses"] = {"file": file.name, "participant": "participant", "scale": [1, 5], **keys.get("responses", {})}
    keys["measures"] = {name: {"items": [item], "reverse": reverse} for name, item in keys["measures"].items()}
    if form and form[1] == "cp1252":  # a few lines of random signs are refused as no text, with this remedy
        keys["responses"]["encoding"] = "cp1252"
    (folder / "study.toml").write_text(tomli_w.dumps(keys), encoding="utf-8")

    def canonical(rows):
        return rows.set_index(["participant", "condition"])[measures].sort_index().astype(float)

    pd.testing.assert_frame_equal(canonical(analysis.load_study(folder / "study.toml").table), canonical(truth))
