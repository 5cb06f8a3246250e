"""Free text: the coding sheet, and what is counted from it."""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import load, needs, run, study_file, write
from scipy import stats
from scipy.spatial import distance
from statsmodels.stats.inter_rater import cohens_kappa
from wording import words

import analysis
from analysis import InputError
from analysis.report.sections.themes import themes_section
from analysis.stats.analyses import coding
from analysis.stats.estimators.proportions import clopper_pearson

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


def themes(folder, sheet):
    write(folder / "coding.csv", sheet)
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
    assert themes_section(result).left_out == ["themes: 1 answer had no code, and took no part in the shares."]


def test_agreement_is_cohens_kappa(tmp_path):
    given = {"Kim": ["x", "x", "", "x"], "Lee": ["x", "", "", "x"]}
    rows = [
        (who, code, coder)
        for coder, codes in given.items()
        for who, code in zip(["ann1", "bob2", "-cyd", "eve5"], codes, strict=True)
    ]
    (row,) = themes(tmp_path, pd.DataFrame(rows, columns=["participant", "code", "coder"])).agreement.itertuples()
    assert row.kappa == pytest.approx(cohens_kappa([[2, 1], [0, 1]]).kappa)
    assert row.agreement == 0.75
    assert row.answers == 4


def opening(result):
    return words(themes_section(result))


def two_questions(folder, sheet, people, why="Some words"):
    responses = pd.DataFrame({"participant": range(people), "condition": "A", "trust": 3, "why": why, "how": "So"})
    write(folder / "coding.csv", sheet)
    return analysis.themes(load(folder, responses, more='[themes]\ntext = ["why", "how"]\ncodes = "coding.csv"'))


def test_every_count_with_three_coders_and_two_questions(tmp_path):
    rng = np.random.default_rng(0)
    codes = np.array(["w", "x", "y", "z"])
    # For each question: coders by answers by codes. The third coder reads only the first 12 answers.
    marks = {"why": rng.random((3, 24, 4)) < [0.3, 0.5, 0.6, 0.7], "how": rng.random((3, 18, 4)) < 0.5}
    rows = []
    for question, given in marks.items():
        given[2, 12:] = False
        for coder, person in np.ndindex(given.shape[:2]):
            if coder < 2 or person < 12:
                rows.append((person, question, f"coder {coder}", "; ".join(codes[given[coder, person]])))
    result = two_questions(tmp_path, pd.DataFrame(rows, columns=["participant", "question", "coder", "code"]), 24)
    assert result.left_out == ("6 answers had no code, and took no part in the shares.",)

    table = result.table.set_index(["question", "code"])
    pairs = result.cooccurrence.set_index(["question", "a", "b"])
    agreement = result.agreement.set_index(["question", "code"])
    for question, given in marks.items():
        n = given.shape[1]
        votes_needed = np.where(np.arange(n) < 12, 2, 1)
        has = dict(zip(codes, votes_needed <= given.sum(axis=0).T, strict=True))
        assert table.loc[question, "people"].is_monotonic_decreasing
        for index, code in enumerate(codes):
            k = has[code].sum()
            expected = [k, 0, k / n, *stats.binomtest(k, n).proportion_ci(), n]
            assert table.loc[question, code].tolist() == pytest.approx(expected)

            first, second, third = given[:, :, index]
            shared = [(first, second), (first[:12], third[:12]), (second[:12], third[:12])]
            kappas = [cohens_kappa(np.bincount(2 * a + b, minlength=4).reshape(2, 2)).kappa for a, b in shared]
            same = [np.mean(a == b) for a, b in shared]
            assert agreement.loc[question, code].tolist() == pytest.approx([np.mean(kappas), np.mean(same), n])
        for a, b in combinations(codes, 2):
            expected = [np.sum(has[a] & has[b]), 1 - distance.jaccard(has[a], has[b])]
            assert pairs.loc[question, a, b].tolist() == pytest.approx(expected)


def test_the_exact_interval_reaches_zero_and_one():
    shares = clopper_pearson(np.array([0, 7]), np.array([7, 7]))
    bound = 0.025 ** (1 / 7)  # the share at which seven successes of seven have a chance of 2.5%
    assert shares.low == pytest.approx([0, bound])
    assert shares.high == pytest.approx([1 - bound, 1])


@pytest.mark.filterwarnings("error")
def test_a_code_that_both_coders_always_give_has_no_kappa(tmp_path):
    result = themes(tmp_path, "participant,code,coder\nann1,x,Kim\nann1,x,Lee\nbob2,x,Kim\nbob2,x,Lee\neve5,x,Max\n")
    (row,) = result.agreement.itertuples()
    assert np.isnan(row.kappa)
    assert row.agreement == 1
    assert row.answers == 2
    assert "κ" not in opening(result)


def test_ties_for_the_commonest_are_stated(tmp_path):
    tied = opening(themes(tmp_path, "participant,code\nann1,a;b;c;d\nbob2,a;b;c;d\neve5,a;e\n"))
    assert "were a (100%), b (67%), and c (67%). 1 other code was as common as c." in tied
    assert "6 pairs tied for the commonest" in tied
    clear = opening(themes(tmp_path, "participant,code\nann1,a;b;c\nbob2,a;b;c;d\neve5,a;b\n"))
    assert "and c (67%). The commonest pair was a with b (3 people)" in clear


def test_quotations_prefer_few_codes_then_a_readable_length_and_an_uncoded_question_is_named(tmp_path):
    texts = ["Short", "word " * 25 + "end", "other " * 21 + "end", "long " * 100 + "end", "mid " * 20 + "end"]
    sheet = pd.DataFrame({"participant": range(5), "question": "why", "code": ["x", "x", "x; y", "z", "x"]})
    result = two_questions(tmp_path, sheet, 5, texts)
    quotes = result.quotes.groupby("code")["quote"].agg(list)
    assert quotes.to_dict() == {"x": [texts[1], texts[4]], "y": [texts[2]], "z": ["long " * 80 + "…"]}
    assert 'no shares for "how"' in result.left_out[1]


def test_only_the_coded_text_is_quoted_and_short_numbers_stay(tmp_path):
    texts = ["I liked 2 of 100, says 4711", "Too slow", "Fine", "Fine"]
    responses = pd.DataFrame({"participant": [2, 2, 100, 4711], "condition": list("ABAA"), "trust": 3, "why": texts})
    write(tmp_path / "coding.csv", pd.DataFrame({"participant": [2], "answer": texts[:1], "code": "x"}))
    quotes = analysis.themes(load(tmp_path, responses, more=THEMES.format("coding.csv"))).quotes
    assert quotes["quote"].tolist() == ["I liked 2 of 100, says [removed]"]


def test_a_models_codes_are_marked_until_a_person_changes_them(tmp_path):
    result = themes(tmp_path, "participant,code,coder\nann1,x,model-labelled\nbob2,x,model-labelled\nbob2,y,Kim\n")
    assert result.table[["code", "people", "model_labelled"]].to_numpy().tolist() == [["x", 1, 1], ["y", 1, 0]]
    assert result.agreement.empty
    assert "1 of the 2 codes given are model-labelled" in result.notes[-1]


def test_a_code_for_nobody_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"row 2.*no response has this participant"):
        themes(tmp_path, "participant,code\nzed,x\n")


@pytest.mark.parametrize(
    ("name", "read", "save", "first_answer"),
    [
        ("coding.csv", pd.read_csv, pd.DataFrame.to_csv, "'=variety and reasons"),  # the apostrophe keeps it text
        ("coding.xlsx", pd.read_excel, pd.DataFrame.to_excel, "=variety and reasons"),
    ],
    ids=["csv", "xlsx"],
)
def test_the_sheet_is_written_filled_in_and_read_back(tmp_path, name, read, save, first_answer):
    path = study_file(tmp_path, RESPONSES, more=THEMES.format(name))
    assert run("codes", path).status == 0
    sheet = read(tmp_path / name)
    assert sheet["answer"][0] == first_answer
    save(sheet.assign(code="wish", coder="Kim"), tmp_path / name, index=False)
    assert run("codes", path).status == 2  # it would overwrite someone's work
    assert analysis.themes(analysis.load_study(path)).table["people"].tolist() == [4]


def test_without_the_extra_suggestions_say_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    done = run("codes", study_file(tmp_path, RESPONSES, more=THEMES.format("c.csv")), "--suggest")
    assert done.status == 2
    assert '".[themes]"' in done.err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("topics", "codes"), [(["slow", "dull"], {"slow", "dull"}), (["slow"], {"group 1"})])
def test_suggestions_group_equal_vectors_and_name_them_by_their_words(tmp_path, monkeypatch, topics, codes):
    def embed(texts, model):
        return np.array([[float(text.startswith(topic)) for topic in topics] for text in texts])

    monkeypatch.setattr(coding, "_embed", embed)
    texts = [f"{topic} site {number}" for topic in topics for number in range(6)]
    table = pd.DataFrame({"participant": range(len(texts)), "condition": "A", "trust": 3, "why": texts})
    sheet = analysis.coding_sheet(load(tmp_path, table, more='[themes]\ntext = "why"'), suggest=True)
    assert set(sheet["code"]) == codes
    for row in sheet[sheet["code"].isin(topics)].itertuples():
        assert row.answer.startswith(row.code)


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
