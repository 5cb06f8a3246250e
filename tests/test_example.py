"""The simulated example that ships with the package."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT

import analysis
from analysis.example import EXAMPLE

SIMULATOR = runpy.run_path(str(ROOT / "data" / "make_example.py"))


def test_every_mean_and_sd_is_within_a_hundredth_of_table_4(example):
    table = analysis.descriptives(example).table
    assert list(table["condition"][:6]) == ["NCF", "SSE-PT", "BERT4Rec", "GLocal-K", "SVD", "UU-CF"]
    np.testing.assert_allclose(table[["mean", "sd"]], np.concatenate(list(SIMULATOR["TABLE_4"].values())), atol=0.01)
    assert table.set_index(["measure", "condition"])["mean"]["novelty", "GLocal-K"] == pytest.approx(3.611, abs=0.01)


def test_it_has_the_papers_design(example):
    table = example.table
    deep = table["condition"].isin(["NCF", "SSE-PT", "BERT4Rec", "GLocal-K"]).groupby(table["participant"])
    assert len(deep) == 445
    assert set(deep.size()) == {4}  # each person rated four recommenders
    assert set(deep.sum()) == {3}  # of which three were deep
    assert list(example.features)[:5] == ["avg_rating", "login_freq", "wishlist_freq", "rating_freq", "genres_cnt"]
    assert example.settings.simulated


def test_the_files_are_the_simulators():
    for name, table in SIMULATOR["example"]().items():
        stored = (EXAMPLE / f"simulated-{name}.csv").read_text("utf-8")
        assert stored == table.to_csv(index=False, lineterminator="\n"), name


def test_the_tidy_table_can_be_saved_in_each_format(tmp_path, example):
    from analysis.report.sheets import table_bytes

    for name, read in (("t.csv", pd.read_csv), ("t.xlsx", pd.read_excel), ("t.parquet", pd.read_parquet)):
        (tmp_path / name).write_bytes(table_bytes(example.table, tmp_path / name))
        pd.testing.assert_frame_equal(read(tmp_path / name), example.table, check_dtype=False)


def test_the_readmes_study_file_gives_the_sentence_that_it_quotes(example, tmp_path):
    readme = (ROOT / "README.md").read_text("utf-8")
    example.table.to_csv(tmp_path / "responses.csv", index=False)
    (tmp_path / "study.toml").write_text(re.search(r"```toml\n(.*?)```", readme, re.DOTALL)[1])
    study = analysis.load_study(tmp_path / "study.toml")
    page = analysis.write_report(study, tmp_path / "out", only="contrasts", jobs=1).path.read_text("utf-8")
    quoted = re.search(r"^> (.*)\.$", readme, re.MULTILINE)[1]
    assert quoted in " ".join(re.sub("<[^>]+>", "", page).split())
