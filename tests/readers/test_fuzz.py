"""Any input to one of our parsers gives a result, or an error that is meant for users.

For a longer search: pytest tests/readers/test_fuzz.py --hypothesis-profile fuzz
"""

import csv
import datetime as dt
import io
import re
import tomllib
from contextlib import suppress
from copy import deepcopy

import numpy as np
import pytest
import tomli_w
from helpers import frame, run, study_of, write
from hypothesis import example, given
from hypothesis import strategies as st

import analysis
from analysis import InputError, Unsupported
from analysis.readers.files import read_table
from analysis.report.sections.data import data_section
from analysis.study.guessing.draft import draft
from analysis.study.guessing.guess import guess

# fmt: off
ANSWERS = [
    "1", "2", "3", "5", "7", "0", "-1", "99", "", "NA", "None", "2.5", "1,234", "4,5", "1e9", "1e999", "50%", "\uff13",
    "\u0663 - x", "Agree", "Strongly agree", "Somewhat agree", "Neutral", "Never", "Very much", "4 - Agree",
    "5 (very)", "Agree (4)", "6 - Don't know", "(", '"', "\\", "a\nb", "2026-01-02", "01/02/2026", "0:01:30",
]
HEADERS = [
    "", "participant", "user_id", "model", "condition", "Group", "position", "trust", "Trust", "trust#2", "trust_A",
    "trust_B", "novelty_A", "novelty_B", "Q [A]", "Q [B]", "R [A]", "R [B]", "q_{condition}", "{position}", "DECIDE",
    "Timestamp", "RespondentID", "Response", "Status", "Finished", "Progress", "StartDate", "EndDate", "V1",
    "ResponseID", '{"ImportId":"x"}', "attention", "# note", "Total", 'a "b"', "\u0130\u00df", "1",
]
NAMES = [
    "id", "model", "page", "t", "n", "t_A", "t_{condition}", "t_{position}", "{condition}", "t#2", "age", "when",
    "wish", "trust", "condition", "participant", "position", "A", "a", "B", "", " ", "\0", "x" * 300, "r.csv",
    "u.csv", ".", "hex", "idna", "utf-16", "count", "keep-last", "day-first", ",",
    "t_{time}", "t_{stimulus}", "{a}_{b}", "{a}{b}", "{a}_{a}", "d_{time}", "stimulus", "A / 1", "binary", "duration",
    "number", "person", "people", "gain", "rating",
]
KEYS = [
    "file", "sheet", "encoding", "decimal", "dates", "participant", "condition", "conditions", "position", "scale",
    "missing", "labels", "items", "by_condition", "reverse", "key", "columns", "categorical", "min", "max", "mean",
    "duration", "unfinished", "until", "time", "user", "goal", "assignment", "t", "A", "id",
    "stimulus", "levels", "kind", "unit", "once", "of", "values", "cuts", "names", "sum", "ratio", "equal", "split",
    "part", "one_of", "none_of", "sds", "iqrs", "within", "drop", "model", "t_{time}",
]
WORDS = [
    "trust", "novelty", "satisfaction", "condition", "condition[B]", "A", "f", "a", "b", "NA", "`trust`", "'",
    "~", "~~", "=~", ":=", "==", "+", "-", "*", "/", "^", ":", "(", ")", "0", "1", "1e999",
    "sqrt", "start", "label", "\n", ";", "#",
]
# fmt: on
RESPONSES = """
id,model,page,t,n,t_A,t_B,t_1,t_2,age,when,wish
1,A,1,4,Agree,1,2,3,4,30,2026-01-02,more
1,B,2,2,Neutral,1,2,3,4,30,2026-01-03,
2,A,2,5,,5,,1,1,,2026-01-04,less
3,B,1,1,Disagree,2,2,,5,41,,none
"""
USERS = "id,position,condition,item,rating,time,genres,code\n1,1,A,7,4,2026-01-02,Drama,x\n2,2,B,8,,2026-02-03,,y\n"
LONG = {"file": "r.csv", "participant": "id", "condition": "model", "position": "page", "scale": [1, 5]}
SECTIONS = {
    "preferences": {"trust": {"importance": "t_A", "level": "t_B"}},
    "features": {"file": "u.csv", "key": "id", "columns": ["rating"]},
    "logs": {"file": "u.csv", "key": {"id": "id"}, "features": {"events": "count", "stars": {"mean": "rating"}}},
    "activity": {"ratings": {"file": "u.csv"}, "logins": {"file": "u.csv"}, "genres": {"file": "u.csv"}},
    "exclude": {"repeat_submissions": "keep-first", "attention": {"n": ["Agree", "Neutral"]}, "straight_lining": True},
    "subgroup": {"age": {"min": 18}},
    "merge": {"file": "u.csv", "key": "id", "columns": {"stars": "rating"}},
    "recode": {"model": {"A": "first"}, "t_{time}": {"1": 2.5}},
    "derive": {
        "gain": {"difference": ["t_B", "t_A"]},
        "same": {"equal": ["t", "n"]},
        "old": {"of": "age", "cuts": [35], "names": ["no", "yes"]},
        "arm": {"of": "model", "values": {"A": "x", "B": "y"}},
        "year": {"of": "when", "split": "-", "part": 1},
        "d_{time}": {"ratio": ["t_{time}", "age"]},
    },
    "filter": {"page": {"min": 1, "none_of": [2]}, "condition": ["A"]},
    "outliers": {"of": "trust", "max": 4, "mads": 3},
    "themes": {"text": "wish", "codes": {"file": "u.csv"}},
}
LAYOUTS = [
    {"responses": LONG, "measures": {"trust": {"items": ["t", "n"], "reverse": ["n"]}}},
    {"responses": {"file": "r.csv", "participant": "id", "scale": [1, 5]}, "measures": {"trust": "t_{condition}"}},
    {
        "responses": {"file": "r.csv", "participant": "id", "scale": [1, 5]},
        "measures": {"trust": {"by_condition": {"A": "t_A", "B": "t_B"}}},
    },
    {
        "responses": {"file": "r.csv", "participant": "id", "scale": [1, 5]},
        "assignment": {"file": "u.csv"},
        "measures": {"trust": "t_{position}"},
    },
    {
        "responses": {**LONG, "levels": {"time": ["A", "B"]}, "missing": [-1]},
        "measures": {"trust": {"items": "t_{time}", "kind": "count"}},
    },
    {"responses": LONG, "measures": {"trust": {"items": "t_{stimulus}", "kind": "number"}, "other": "t"}},
    {
        "responses": {**LONG, "condition": ["model", "page"], "stimulus": "when"},
        "measures": {
            "trust": {"items": "t", "kind": "duration"},
            "agrees": {"items": "n", "kind": "binary", "labels": {"Agree": 1, "Neutral": 0}, "missing": "Disagree"},
        },
    },
]

pick = st.sampled_from
answers = pick(ANSWERS) | st.text(st.characters(codec="utf-8"), max_size=6)
scalars = pick(NAMES) | pick([0, 1, 5, -1, 2.5, 1e308, 10**30, float("nan"), True, False, dt.date.max, dt.time()])
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(pick(KEYS), v, max_size=2), max_leaves=4
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    write(folder / "r.csv", RESPONSES)
    write(folder / "u.csv", USERS)
    return folder


def as_text(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def try_loading(path):
    """The table of a study that passes every check here, or None if the study is refused with a message."""
    with suppress(InputError):
        study = analysis.load_study(path)
        assert study.audit.rows_read == study.audit.rows_analysed + sum(out.rows for out in study.audit.left_out)
        for measure in study.measures.values():
            scores = measure.values[~np.isnan(measure.values)]
            assert np.isfinite(scores).all()
            if measure.scale:
                assert ((scores >= measure.scale.low) & (scores <= measure.scale.high)).all()
        for group in study.audit.retention:
            assert group.analysed <= group.started
        assert study.design
        data_section(study)
        return study.table


def tables_in(keys):
    return [keys, *(table for value in keys.values() if isinstance(value, dict) for table in tables_in(value))]


@given(pick(LAYOUTS), st.lists(pick(list(SECTIONS)), max_size=2), st.data())
def test_study_files(folder, layout, sections, data):
    keys = deepcopy(layout | {name: SECTIONS[name] for name in sections})
    for _ in range(data.draw(st.integers(0, 2))):
        table = data.draw(pick(tables_in(keys)))
        key = data.draw(pick(list(table) or KEYS) | pick(KEYS))
        if table.pop(key, None) is None or data.draw(st.integers(0, 5)):
            table[key] = data.draw(scalars | values)
    try_loading(write(folder / "study.toml", tomli_w.dumps(keys)))


VALID_TOML = tomli_w.dumps(LAYOUTS[0])
VALID_ROWS = [["participant", "model", "trust"], *([f"p{n // 2}", "AB"[n % 2], str(n * 3 % 5 + 1)] for n in range(20))]


def assert_mostly_loaded(check):
    """A fuzz test is worth little if nearly all its cases are refused before they reach an assertion."""
    loaded = []
    check(loaded)
    assert sum(table is not None for table in loaded) > len(loaded) / 2


@st.composite
def insertions(draw, text, harmless, harmful):
    """The text with harmless pieces at the ends of some lines and, now and then, a harmful one anywhere."""
    line_ends = [place for place, character in enumerate(text) if character == "\n"]
    edits = draw(st.lists(st.tuples(pick(line_ends), pick(harmless)), max_size=3))
    if draw(st.integers(0, 3)) == 3:
        edits.append((draw(st.integers(0, len(text))), draw(pick(harmful))))
    for place, piece in sorted(edits, reverse=True):
        text = text[:place] + piece + text[place:]
    return text


def test_study_file_syntax(folder):
    harmless = ["\n", " ", "\t", " # note", "\n\n# [measures]", "\r\n"]
    harmful = [*"[]{}=,.\"'\\", "responses", "9" * 5000, "\u201c"]

    @given(insertions(VALID_TOML, harmless, harmful))
    @example("a = " + "9" * 5000)
    def check(loaded, text):
        loaded.append(try_loading(write(folder / "study.toml", text)))

    assert_mostly_loaded(check)


def test_delimited_text(folder):
    harmless = ["\n", "\r\n", " ", "\ufeff", "\x1a", "\n,,", "\u00a0"]
    harmful = [*',;\t|"\r\0', *ANSWERS]

    @given(insertions(as_text(VALID_ROWS).replace("\r", ""), harmless, harmful), pick(["utf-8", "utf-16"]))
    def check(loaded, text, encoding):
        (folder / "any.csv").write_bytes(text.encode(encoding))
        loaded.append(try_loading(folder / "any.csv"))

    assert_mostly_loaded(check)


def test_header_layouts(folder):
    titles = st.lists(st.lists(pick(HEADERS) | pick(["", "1", "4"]), max_size=2), max_size=2)

    @given(titles, st.lists(pick(HEADERS), max_size=3), pick(",;\t"))
    def check(loaded, above, further, separator):
        rows = [*above, VALID_ROWS[0] + further, *VALID_ROWS[1:]]
        loaded.append(try_loading(write(folder / "any.csv", as_text(rows, separator))))

    assert_mostly_loaded(check)


@given(st.lists(pick([*',;\t|"\n\r ', "\r\n", "\ufeff", "\0", *HEADERS, *ANSWERS])), pick(["utf-8", "utf-16"]))
def test_any_text_is_drafted_or_refused(folder, pieces, encoding):
    (folder / "any.csv").write_bytes("".join(pieces).encode(encoding))
    (folder / "draft.toml").unlink(missing_ok=True)
    done = run("init", folder / "any.csv", "--out", folder / "draft.toml")
    assert done.status in (0, 2)
    assert (folder / "draft.toml").exists() == (done.status == 0)


@given(
    st.lists(answers, min_size=1, max_size=5),
    pick([[1, 5], [1, 7], [-3, 3], [0, 1], [0.5, 5], [0, 0.5], [0, 100]]),
    st.lists(answers, max_size=2),
    st.dictionaries(answers, pick([1, 2.5, 5]), max_size=2) | st.lists(answers, min_size=5, max_size=5),
    pick(["rating", "rating", "binary", "count", "duration", "number"]),
    st.booleans(),
)
def test_answer_labels(folder, cells, scale, missing, labels, kind, own):
    write(folder / "any.csv", as_text([["id", "q"], *enumerate(cells)]))
    responses = {"file": "any.csv"}
    measure = {"items": "q", "kind": kind}
    coded = measure if own else responses
    coded.update(scale=scale, missing=missing, labels=labels)
    try_loading(write(folder / "study.toml", tomli_w.dumps({"responses": responses, "measures": {"q": measure}})))


cells = st.lists(pick(ANSWERS[:5]), min_size=4, max_size=4) | st.lists(pick(ANSWERS), min_size=4, max_size=4)


@given(st.lists(st.tuples(pick(HEADERS), cells), min_size=1, max_size=7), st.booleans())
@example([("trust", ["1", "2", '"', "1"]), ("novelty", ["1", "2", "\\", "099"])], False)
def test_guessing_drafts_valid_toml(folder, columns, wide):
    if wide:
        first_cells = columns[0][1]
        columns = columns + [(name, first_cells) for name in ("trust_A", "trust_B", "novelty_A", "novelty_B")]
    path = write(folder / "any.csv", as_text(zip(*([name, *cells] for name, cells in columns), strict=True)))
    try:
        table = read_table(path)
    except InputError:
        return
    text = draft(guess(table), path, folder)
    decided = re.sub(r'(?m)^# For example: (.*)\n.* = "DECIDE"$', r"\1", text)
    assert tomllib.loads(text).keys() == tomllib.loads(decided).keys()
    try_loading(write(folder / "study.toml", decided))


@pytest.fixture(scope="module")
def study():
    return study_of(frame(25))


variables = pick(WORDS[:7])
modifiers = pick(["", "", "a*", "b*", "0*", "1*", "-1*", "NA*", "1e99*", "novelty:"])
terms = st.lists(st.tuples(modifiers, variables).map("".join), min_size=1, max_size=3).map(" + ".join)
sums = st.lists(pick(["a", "b", "0", "1e999", "a*b", "a/0", "a^b", "log(-a)"]), min_size=1, max_size=2).map("-".join)
lines = (
    st.tuples(variables, pick(["~", "~", "~~", "=~"]), terms)
    | st.tuples(sums, pick([":=", "=="]), sums)
    | st.lists(pick(WORDS), max_size=8)
)


@given(st.lists(lines.map(" ".join), max_size=3), pick(["", "satisfaction ~ a*trust + b*novelty"]))
@example(["trust =~ 1e99*novelty"], "")
def test_a_path_model_is_fitted_or_refused_with_a_message(study, lines, start):
    try:
        result = analysis.paths(study, "\n".join([start, *lines]))
    except (InputError, Unsupported) as refusal:
        assert str(refusal)
        return
    assert result.table["p"].dropna().between(0, 1).all()
    if result.problem:
        assert not result.table["claimed"].any()
