"""Real studies and exports, which are not part of the project. These tests skip without them."""

import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import (
    DF,
    ERROR,
    EXACT,
    MIXED,
    ROOT,
    SHARED,
    P,
    assert_matches,
    assert_paths,
    converse,
    needs_shared,
    run,
    unordered,
    write,
)

import analysis
from analysis.readers.files import read_table

pytestmark = needs_shared
STUDIES = SHARED / "data" / "studies"
REFERENCE = SHARED / "reference"
NAMES = ["halie-crossword", "personality-explanations", "popbias-music", "simulated"]


def expected(name, table):
    return pd.read_csv(REFERENCE / name / "expected" / f"{table}.csv")


def reference_study(name):
    answers = pd.read_csv(REFERENCE / name / "answers.csv", dtype={"participant": str})
    scale = (-3, 3) if name == "popbias-music" else (1, 5)
    keys = {"participant": "participant", "condition": "condition", "measures": list(answers.columns[2:])}
    return analysis.Study.from_frame(answers, scale=scale, **keys)


def assert_descriptives(ours, name):
    assert_matches(ours, expected(name, "descriptives"), ["measure", "condition"], n=EXACT, mean=EXACT, sd=EXACT)


@pytest.mark.parametrize("name", NAMES)
def test_every_reference_table(name):
    study = reference_study(name)
    pairs = ["measure", "a", "b"]
    assert_descriptives(analysis.descriptives(study).table, name)
    compared = analysis.contrasts(study)
    assert_matches(compared.table, expected(name, "contrasts_cr2"), pairs, estimate=MIXED, se=MIXED, df=DF, p=P)
    assert_matches(compared.omnibus, expected(name, "omnibus_cr2"), ["measure"], f=MIXED, df2=DF, p=P)
    model_based = expected(name, "contrasts").rename(columns={"se": "se_model", "df": "df_model"})
    assert_matches(compared.table, model_based, pairs, se_model=MIXED, df_model=DF)
    model_based = expected(name, "omnibus").rename(columns={"f": "f_model", "df2": "df2_model", "p": "p_model"})
    assert_matches(compared.omnibus, model_based, ["measure"], f_model=MIXED, df2_model=DF, p_model=P, icc=MIXED)
    odds = (
        expected(name, "ordinal")
        .rename(columns={"a": "b", "b": "a", "se": "se_model"})
        .assign(log_odds=lambda rows: -rows["log_odds"])
    )
    assert_matches(
        analysis.ordinal(study).table, odds, pairs, log_odds=(0.01, 0), se_model=ERROR, participant_sd=(1e-3, 0.02)
    )
    ours = unordered(analysis.correlations(study).table, "x", "y")
    pooled = expected(name, "correlations").query("kind == 'spearman'")
    theirs = unordered(pd.concat([pooled, expected(name, "within_adjusted")], ignore_index=True), "x", "y")
    assert_matches(ours, theirs, ["x", "y", "kind"], estimate=EXACT)
    curves = expected(name, "quadratic").rename(columns={"se_b2_cr2": "se_b2"})
    assert_matches(analysis.quadratic(study).table, curves, ["x", "y"], b0=EXACT, b1=EXACT, b2=EXACT, se_b2=EXACT)
    model = (REFERENCE / name / "model.lav").read_text()
    for missing, suffix in (("listwise", ""), ("fiml", "_fiml")):
        if (REFERENCE / name / "expected" / f"paths{suffix}.csv").exists():
            fit = analysis.paths(study, model, missing=missing)
            assert_paths(fit, expected(name, f"paths{suffix}"), expected(name, f"path_fit{suffix}"))


@pytest.mark.parametrize(
    ("pattern", "respondents"),
    [
        ("gforms-repeated/*.csv", 13),
        ("surveymonkey-starwars/*.csv", 1186),
        ("qualtrics-uw-text/*.csv", 384),
        ("qualtrics-fixtures/Single*", 5),
        ("limesurvey-explanations/*.csv", 107),
        ("limesurvey-explanations/*.xlsx", 107),
        ("msforms-phone/*.csv", 55),
        ("msforms-phone/*.xlsx", 28),
        ("spss-pyreadstat/sample.sav", 5),
    ],
)
def test_real_exports_have_their_respondents(pattern, respondents):
    (path,) = (SHARED / "data" / "exports").glob(pattern)
    assert len(read_table(path)) == respondents


def test_halie_gives_its_published_means_and_stops_without_its_missing_code(tmp_path):
    folder = shutil.copytree(STUDIES / "halie-crossword", tmp_path / "halie", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    text = (ROOT / "data" / "raw" / "halie-crossword" / "study.toml").read_text()
    assert run("report", write(folder / "study.toml", text), "--out", tmp_path / "out", "--jobs", 1).status == 0
    table = pd.read_csv(tmp_path / "out" / "tables" / "descriptives.csv")
    assert_descriptives(table, "halie-crossword")
    means = table.pivot(index="measure", columns="condition", values="mean").round(2)
    published = means.loc[["fluency", "joy"], ["InstructDavinci", "InstructBabbage", "Davinci", "Jumbo"]]
    assert published.to_numpy().tolist() == [[3.65, 3.14, 2.26, 2.30], [3.42, 2.76, 2.18, 2.23]]
    done = run("report", write(folder / "study.toml", text.replace("missing = [-1]", "")), "--out", tmp_path / "out")
    assert done.status == 2
    assert '"joy"' in done.err
    assert '"-1" (40 times)' in done.err


@pytest.mark.parametrize(
    ("name", "file", "replies"),
    [
        ("halie-crossword", "survey_responses.csv", ["prompt", "-1", "helpfulness"]),
        ("personality-explanations", "users_data.csv", ["none", "none", "quality"]),
        ("popbias-music", "study_stats.csv", ["condition", "none", "none"]),
    ],
)
def test_the_dialogue_reaches_the_published_means(tmp_path, name, file, replies):
    copy = Path(shutil.copy(STUDIES / name / file, tmp_path))
    converse(copy, *replies)
    text = copy.with_suffix(".toml").read_text("utf-8")
    for item in ("F02", "RS05"):  # worded in reverse, which only their authors can know
        text = text.replace(f'{item} = "{item}"', f'{item} = {{ items = ["{item}"], reverse = true }}')
    assert_descriptives(analysis.descriptives(analysis.load_study(write(tmp_path / "s.toml", text))).table, name)


def test_the_noise_test_on_the_shared_simulator():
    shared = runpy.run_path(str(SHARED / "baseline" / "simulate.py"))
    keys = {"participant": "participant", "condition": "model", "scale": (1, 5), "measures": shared["ITEMS"]}
    fits = []
    for seed in range(20):
        study = analysis.Study.from_frame(
            shared["simulate"](445, seed), features=shared["PREFS"] + shared["BEHAV"], **keys
        )
        fits += [analysis.impact(study, target).table.assign(seed=seed) for target in shared["ITEMS"][3:]]
    passed = pd.concat(fits).pivot(index=["target", "seed"], columns="feature", values="above_noise").astype(float)
    false_rate = passed[shared["BEHAV"]].any(axis=1).mean()
    power = passed.loc["accuracy", ["diversity", "serendipity"]].mean()

    assert false_rate <= 0.1
    assert power.min() >= 0.8
