"""`recstudy offline`: the files that it reads, those that it writes, and bad input."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import SHARED, contents, needs_shared, run, write
from synthetic import genome, tastes

import analysis
from analysis.offline.models import BUILT_IN
from analysis.offline.vectors import read_vectors
from analysis.report.document import Section
from analysis.report.sections.methods import methods_section
from analysis.report.sections.offline import offline_sections

RATINGS = tastes(30, 40, 12)
DATA = SHARED / "data" / "ratings"


def text(table, separator, header=""):
    return header + table.to_csv(sep="\t", header=False, index=False).replace("\t", separator)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("u.data", text(RATINGS, "\t")),
        ("ratings.dat", text(RATINGS, "::")),
        ("ratings.txt", text(RATINGS, " ").replace("\n", "\r\n")),
        ("ratings.csv", text(RATINGS, ",", "userId,movieId,rating,timestamp\n")),
        ("ml.inter", text(RATINGS, "\t", "user_id:token\titem_id:token\trating:float\ttimestamp:float\n")),
        (
            "mine.csv",
            text(
                RATINGS.iloc[::-1, ::-1].assign(time=pd.to_datetime(RATINGS["time"], unit="s")),
                ";",
                "My ratings\n\nDate;Stars;Movie;User\n",
            ),
        ),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_form_gives_the_same_ratings(tmp_path, name, content, encoding):
    ratings = analysis.read_ratings(write(tmp_path / name, content, encoding))
    found = np.column_stack([ratings.users[ratings.user], ratings.items[ratings.item], ratings.rating, ratings.time])
    assert "Google" not in ratings.sources[0].form
    np.testing.assert_array_equal(found.astype(float), RATINGS.sort_values(["user", "item"]))


FLAGS = "|0" * 16  # the last 16 of the 19 genres of MovieLens 100K


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("genome-scores.csv", "movieId,tagId,relevance\n1,1,1\n1,2,0\n2,1,1\n2,2,1\n3,1,1\n", "the Tag Genome"),
        ("tag_relevance.dat", "1\t0\t1\n1\t1\t0\n2\t0\t1\n2\t1\t1\n", "the Tag Genome"),
        ("movies.csv", 'movieId,title,genres\n1,"A, The",Drama\n2,B,Drama|War\n3,C,(no genres listed)\n', "genres"),
        ("movies.dat", "1::Léon: The One (1994)::Drama\n2::B, The::Drama|War\n", "genres"),
        ("u.item", f"1|A|d||u|0|1|0{FLAGS}\n2|B|d||u|0|1|1{FLAGS}\n3|unknown||||1|0|0{FLAGS}\n", "genres"),
        ("ratings.item", "item_id:token\tclass:token_seq\n1\tDrama\n2\tDrama War\n", "genres"),
        ("tags.csv", "userId,movieId,tag,timestamp\n9,1,dark,1\n9,2,Dark,1\n8,2,long,1\n", "tags"),
    ],
)
def test_vectors_in_each_layout(tmp_path, name, content, kind):
    path = write(tmp_path / "ratings.csv", RATINGS)
    vectors = read_vectors(write(tmp_path / name, content, "cp1252"), analysis.read_ratings(path))
    assert vectors.kind == kind
    assert np.sort(vectors.values[vectors.row[:2]]).tolist() == [[0, 1], [1, 1]]
    assert vectors.row[2] == -1
    assert analysis.evaluate(path, "popular").setup.vectors.kind == kind  # it is found beside the ratings


def test_with_no_ratings_it_runs_on_simulated_ones(tmp_path):
    out = tmp_path / "out"
    assert "simulated" in run("offline", "--out", out).out
    fixed = {
        "list_metrics": "model metric mean ci_low ci_high",
        "consistency": "model high low pairs discordant rate",
        "accuracy": "model metric value",
    }
    tables = {name: pd.read_csv(out / "tables" / f"{name}.csv") for name in fixed}
    for name, columns in fixed.items():
        assert " ".join(tables[name]).startswith(columns)
    assert set(tables["accuracy"].query("metric == 'rmse'")["model"]) == {"sc", "uc", "funk-svd", "als"}
    page = (out / "report.html").read_text("utf-8")
    for words in ("These ratings are simulated", "With genres as vectors", "% sparse"):
        assert words in page
    assert "sim0" not in page
    assert "Matrix factorization techniques for recommender systems" in page
    assert "Embarrassingly shallow" not in page  # EASE was not run


@pytest.mark.parametrize("model", BUILT_IN)
def test_the_report_lists_the_paper_that_describes_a_model(model):
    summary = BUILT_IN[model].summary
    cited = re.findall(r"(\w+)(?: et al\.| & \w+)?, (\d{4})\)", summary)
    blocks = methods_section([Section("models", "The models", [], method=summary)], [], 0).blocks
    lines = [line for block in blocks for line in getattr(block, "items", ())]
    assert re.findall(r"^(\w+),.*?\((\d{4})\)", "\n".join(lines), re.MULTILINE) == cited


def test_saved_lists_are_judged_again_without_training(tmp_path):
    given = [write(tmp_path / "r.csv", RATINGS), "--genome", write(tmp_path / "g.csv", genome()), "--top", 12]
    people = write(tmp_path / "people.csv", "participant\n3\n7\n")
    als = "als:factors=2,epochs=3"
    training = ["--models", f"{als},sc", "--split", "none", "--users", people]
    assert run("offline", *given, *training, "--out", tmp_path / "a").status == 0
    saved = tmp_path / "a-private" / "lists.csv"
    lengths = pd.read_csv(saved).groupby(["model", "user"]).size()
    assert lengths.to_dict() == {(als, 3): 12, (als, 7): 12, ("sc", 3): 12, ("sc", 7): 12}

    assert run("offline", *given, "--lists", saved, "--out", tmp_path / "b").status == 0
    first = pd.read_csv(tmp_path / "a-private" / "user_metrics.csv").set_index(["model", "user"])
    again = pd.read_csv(tmp_path / "b-private" / "user_metrics.csv").set_index(["model", "user"])
    pd.testing.assert_frame_equal(again, first.loc[again.index])
    assert not (tmp_path / "b" / "tables" / "accuracy.csv").exists()


def test_the_same_tables_whatever_the_jobs(tmp_path):
    ratings = write(tmp_path / "r.csv", RATINGS)
    for jobs in (1, 2):
        assert run("offline", ratings, "--split", "folds:2", "--jobs", jobs, "--out", tmp_path / str(jobs)).status == 0
    tables = contents(tmp_path / "1" / "tables")
    assert tables
    assert contents(tmp_path / "2" / "tables") == tables


GOOD = RATINGS.to_csv(index=False)


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        (GOOD + "31,1,five,1\n", [], 'row 362): "five" (1 time) is not a number'),
        (GOOD + "31,1,,1\n", [], "the number is missing"),
        (GOOD + "31,1,3,1\n31,1,4,1\n", [], 'user "31" rated item "1" in rows 362 and 363'),
        (GOOD + "31,1,0,1\n", ["--models", "uc"], "uc needs ratings above zero"),
        ("who,item,rating\n1,1,1\n", [], "which column holds the user"),
        (GOOD, ["--lists", "user,item\n1,tt01\n"], "is no item of the ratings"),
        (GOOD, ["--lists", "user,item\n1,1\n1,1\n"], "already in the list"),
        (GOOD, ["--genome", "movieId,tagId,relevance\ntt01,1,0.5\n"], "describes no item that was rated"),
        (GOOD, ["--predictions", "user,item,prediction\nx,1,3\n"], "is no user of the ratings"),
        (GOOD, ["--models", "funk"], 'Did you mean "funk-svd"'),
        (GOOD, ["--models", "als:factor=3"], 'Did you mean "factors"'),
        (GOOD, ["--models", "pure-svd:fraction=2"], "fraction: it should be less than or equal to 1"),
        (GOOD, ["--models", "funk-svd:learning_rate=50"], "lower its learning rate"),
        (GOOD, ["--min-ratings", "31"], "No item has 31 ratings in training"),
        ("user,item,rating\n1,1,1\n", ["--split", "folds:2"], "none is left for training"),
        (GOOD, ["--models", "als:regularisation=1e-300"], "regularisation: it should be greater"),
        (GOOD, ["--models", f"user-knn:neighbours={2**63}"], "too large"),
        (GOOD, ["--models", "als", "--settings", "[als]\npreset = [1]\n"], "has no preset"),
        (GOOD, ["--split", "fold"], 'Did you mean "folds"'),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_input_is_named(tmp_path, ratings, options, message):
    options = [write(tmp_path / "given.csv", option) if "\n" in option else option for option in options]
    done = run("offline", write(tmp_path / "r.csv", ratings), *options, "--out", tmp_path / "out")
    assert done.status == 2, done.err
    assert message in done.err
    assert not (tmp_path / "out").exists()


def table(header, rows):
    return pd.DataFrame([row.split(",") for row in rows.split()], columns=header.split())


FEW = table("user item rating", "ann,a,5 ann,b,3 bob,a,4 bob,c,2 cy,a,5 cy,b,4 cy,d,1")


def test_with_a_test_file_only_its_pairs_judge_predictions():
    predictions = table("user item prediction", "ann,a,5 ann,b,3 ann,c,2")
    result = analysis.evaluate(FEW, predictions=predictions, test=table("user item rating", "ann,c,4"))
    assert result.accuracy["value"].tolist() == [2]
    assert result.notes == ("2 predictions had no withheld rating to be judged by.",)


def test_what_flatters_or_harms_given_lists_is_noted():
    lists = table("user item", "ann,a ann,c bob,d")
    result = analysis.evaluate(FEW, lists=lists, test=table("user item rating", "ann,c,4 cy,c,4"))
    for words in ("no list for 1 of 2 users", "In 1 place", "2 lists in"):
        assert words in " ".join(result.notes)
    assert result.table[["ci_low", "ci_high"]].to_numpy().tolist() == [[0, 1]]  # novelty's own range


def test_given_lists_are_judged_in_every_fold():
    lists = RATINGS[["user"]].drop_duplicates().assign(item=RATINGS["item"].mode()[0])
    result = analysis.evaluate(RATINGS, lists=lists, split="folds:2")
    trains = [result.setup.parts(fold)[0] for fold in (0, 1)]
    raters = np.array([np.sum(train.items[train.item] == str(lists["item"].iloc[0])) for train in trains])
    assert raters[0] != raters[1]
    assert result.table["mean"][0] == pytest.approx(np.log(30 / raters).mean() / np.log(30))
    assert len(result.lists) == 30


def test_findings_say_when_they_rest_on_few_items():
    result = analysis.evaluate(FEW, lists=table("user item", "ann,c ann,d ann,x bob,y"))
    assert "as little as 50%" in str(offline_sections(result)[0].blocks)


def test_pure_svd_takes_ratings_that_are_all_zero():
    assert len(analysis.evaluate(RATINGS.assign(rating=0), "pure-svd:factors=1", split="none").lists) == 30 * 8


def test_a_tie_has_no_winner():
    findings = offline_sections(analysis.evaluate(RATINGS, {"A": "sc", "B": "sc", "C": "popular"}))[0]
    assert "RMSE was the same for every model" in str(findings.blocks)
    assert "highest for A and B alike" in str(findings.blocks)


def test_without_the_extra_a_deep_model_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    done = run("offline", "--models", "ncf", "--out", tmp_path)
    assert done.status == 2
    assert '".[deep]"' in done.err


@needs_shared
def test_uc_and_sc_on_movielens_1m_match_an_independent_implementation():
    result = analysis.evaluate(DATA / "ml-1m" / "ratings.dat", "uc,sc")
    np.testing.assert_allclose(
        100 * result.consistency["rate"], [12.6, 16, 23.6, 33.8, 12.8, 15.9, 23.2, 33.2], atol=1.5
    )
    assert result.dataset["value"][:3].tolist() == [6040, 3706, 1_000_209]
    assert "no usable times" in result.setup.split.description


@needs_shared
def test_the_genome_is_refused_for_movielens_100k():
    with pytest.raises(analysis.InputError, match="numbers its films in its own way"):
        analysis.evaluate(DATA / "ml-100k" / "ml-100k.inter", genome=DATA / "tag-genome-subset" / "genome-scores.csv")
