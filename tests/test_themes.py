"""Free text: the coding sheet, and what is counted from it."""

import sys

import pandas as pd
import pytest
from helpers import load, needs, run, study_file, write
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

import analysis
from analysis import InputError

RESPONSES = """
participant,condition,trust,why,private
ann1,A,4,More variety please,secret
ann1,B,4,More variety please,secret
bob2,A,2,"Explain it. Mail bob@example.org, I am BOB2 at 10.0.0.7",secret
-cyd,A,3,=variety and reasons,secret
dan4,A,3,n/a,secret
eve5,A,1,Nothing,secret
"""
THEMES = '[themes]\ntext = "why"\ncodes = "{}"'


def themes(folder, coding):
    write(folder / "coding.csv", coding)
    return analysis.themes(load(folder, RESPONSES, more=THEMES.format("coding.csv")))


def test_counts_cooccurrence_and_quotes(tmp_path):
    result = themes(tmp_path, "participant,code\nann1,variety\nbob2,reasons\n-cyd,Variety; reasons\nANN1,variety\n")
    assert result.table[["code", "people", "coded"]].to_numpy().tolist() == [["reasons", 2, 3], ["variety", 2, 3]]
    assert result.table.loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(stats.binomtest(2, 3).proportion_ci())
    assert result.cooccurrence[["a", "b", "people", "jaccard"]].to_numpy().tolist() == [
        ["reasons", "variety", 1, 1 / 3]
    ]
    assert result.quotes["quote"][0] == "Explain it. Mail [removed], I am [removed] at [removed]"
    assert result.notes == ("1 answer had no code, and took no part in the shares.",)


def test_agreement_is_cohens_kappa(tmp_path):
    given = {"Kim": ["x", "x", "", "x"], "Lee": ["x", "", "", "x"]}
    rows = [
        (who, code, coder)
        for coder, codes in given.items()
        for who, code in zip(["ann1", "bob2", "-cyd", "eve5"], codes, strict=True)
    ]
    (row,) = themes(tmp_path, pd.DataFrame(rows, columns=["participant", "code", "coder"])).agreement.itertuples()
    assert (row.kappa, row.agreement, row.answers) == (pytest.approx(cohens_kappa([[2, 1], [0, 1]]).kappa), 0.75, 4)


def test_a_models_codes_are_marked_until_a_person_changes_them(tmp_path):
    result = themes(tmp_path, "participant,code,coder\nann1,x,model-labelled\nbob2,x,model-labelled\nbob2,y,Kim\n")
    assert result.table[["code", "people", "model_labelled"]].to_numpy().tolist() == [["x", 1, 1], ["y", 1, 0]]
    assert result.agreement.empty
    assert "1 of the 2 codes given are model-labelled" in result.notes[-1]


def test_a_code_for_nobody_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"row 2.*no response has this participant"):
        themes(tmp_path, "participant,code\nzed,x\n")


@pytest.mark.parametrize("name", ["coding.csv", "coding.xlsx"])
def test_the_sheet_is_written_filled_in_and_read_back(tmp_path, name):
    path, is_csv = study_file(tmp_path, RESPONSES, more=THEMES.format(name)), name.endswith("csv")
    assert run("codes", path).status == 0
    sheet = (pd.read_csv if is_csv else pd.read_excel)(tmp_path / name).assign(code="wish", coder="Kim")
    assert sheet["answer"][0] == "'" * is_csv + "=variety and reasons"
    write(tmp_path / name, sheet) if is_csv else sheet.to_excel(tmp_path / name, index=False)
    assert run("codes", path).status == 2  # it would overwrite someone's work
    assert analysis.themes(analysis.load_study(path)).table["people"].tolist() == [4]


def test_without_the_extra_suggestions_say_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    done = run("codes", study_file(tmp_path, RESPONSES, more=THEMES.format("c.csv")), "--suggest")
    assert (done.status, '".[themes]"' in done.err) == (2, True)


@needs("sentence_transformers")
def test_the_embedding_model_groups_answers_by_meaning(tmp_path):
    topics = [
        [
            "Tell me why a film was picked",
            "Explain why you chose it",
            "I want the reason why it is shown",
            "Explain the reasons",
        ],
        ["The site loads too slowly", "Pages load very slowly", "Slow, laggy website", "Make the site load faster"],
    ]
    table = pd.DataFrame({"participant": range(8), "condition": "A", "trust": 3, "why": [*topics[0], *topics[1]]})
    sheet = analysis.coding_sheet(load(tmp_path, table, more='[themes]\ntext = "why"'), suggest=True)
    assert set(sheet["coder"]) == {"model-labelled"}
    assert sorted(sheet.groupby("code")["answer"].agg(sorted)) == sorted(map(sorted, topics))
