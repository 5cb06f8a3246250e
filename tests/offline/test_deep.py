"""Each deep model on generated data with a structure that it, and not a simpler model, can learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import needs, run, write
from synthetic import genome, tastes

import analysis
from analysis import InputError
from analysis.offline.graph import read_graph
from analysis.offline.models import make_models

pytestmark = needs("torch")
SMALL = {
    "ncf": "ncf:batch=512",
    "bert4rec": "bert4rec:length=8:head_width=16:blocks=1",
    "sse-pt": "sse-pt:length=8:width=16:blocks=1",
    "glocal-k": "glocal-k:hidden=20:pretraining=2:weight_penalty=1",
    "ripplenet": "ripplenet:memories=8:batch=256",
}


@pytest.fixture(autouse=True)
def one_thread():
    import torch

    torch.set_num_threads(1)  # the tests already run on every core


def value(result, metric):
    return result.accuracy[result.accuracy["metric"] == metric].set_index("model")["value"]


def triples(folder, items=60, groups=6):
    rows = [f"m{item}\tdirected by\td{item % groups}" for item in range(1, items + 1)]
    write(
        folder / "graph.link", "item_id:token\tentity_id:token\n" + "".join(f"{n}\tm{n}\n" for n in range(1, items + 1))
    )
    return write(folder / "graph.kg", "head_id:token\trelation_id:token\ttail_id:token\n" + "\n".join(rows))


@pytest.mark.parametrize("name", ["bert4rec", "sse-pt"])
def test_sequence_models_learn_order(name):
    # Everyone walks along a ring of items, some one way and some the other. Only the order shows which.
    user, step = np.divmod(np.arange(400 * 10), 10)
    direction = np.where(user % 2, 1, -1)
    item = (user // 2 + step * direction) % 40
    table = pd.DataFrame({"user": user, "item": item, "rating": 3, "time": step})
    models = {"ordered": f"{SMALL[name]}:epochs=45:patience=45:learning_rate=0.01", "unordered": "pure-svd"}
    lists = analysis.evaluate(table, models, split="last", top=1).lists.astype({"user": int, "item": int})
    right = lists.merge(table[table["time"] == 9])["model"].value_counts() / 400
    assert right["ordered"] > 0.85
    assert right["unordered"] < 0.6  # without the order, both ends of a walk are equally likely


def test_ripplenet_learns_from_the_graph(tmp_path):
    # Everyone keeps to one director, and almost every film is rated once, so ratings alone tell nothing.
    rng = np.random.default_rng(0)
    rows = [(user, 1 + user % 20 + 20 * film, 5) for user in range(200) for film in rng.choice(40, 6, False)]
    table = pd.DataFrame(rows, columns=["user", "item", "rating"])
    graph = triples(tmp_path, 800, 20)

    def share_by_their_director():
        lists = analysis.evaluate(table, SMALL["ripplenet"], graph=graph, split="last", epochs=25).lists
        return np.mean((lists["item"].astype(int) - 1) % 20 == lists["user"].astype(int) % 20)

    informed = share_by_their_director()
    triples(tmp_path, 800, 19)  # a graph that has nothing to do with their taste
    assert informed > 0.7
    assert informed > share_by_their_director() + 0.3


def test_ncf_learns_groups_of_taste():
    rng = np.random.default_rng(0)
    rows = [(user, user % 4 + 4 * item, 3) for user in range(160) for item in rng.choice(25, 15, False)]
    table = pd.DataFrame(rows, columns=["user", "item", "rating"])
    hits = value(analysis.evaluate(table, {"ncf": SMALL["ncf"], "popular": "popular"}, split="last"), "hr@10")
    assert hits["ncf"] > 0.8
    assert hits["popular"] < 0.3


def test_glocal_k_learns_interactions_and_alone_has_an_rmse():
    models = {
        "glocal-k": "glocal-k:hidden=30:weight_penalty=1:pretraining=15:epochs=25",
        "sc": "sc",
        "ncf": "ncf:epochs=1",
    }
    rmse = value(analysis.evaluate(tastes(150, 80, 50), models), "rmse")
    assert list(rmse.index) == ["glocal-k", "sc"]
    assert rmse["glocal-k"] < rmse["sc"] - 0.1


def test_our_convolution_is_pytorchs():
    import torch

    from analysis.offline.deep.glocal import _convolve

    ratings = torch.rand(6, 5).round() * torch.rand(6, 5)
    kernel = torch.randn(3, 3)
    expected = torch.nn.functional.conv2d(ratings[None], kernel[None, None], padding=1)[0]
    torch.testing.assert_close(_convolve(ratings, kernel), expected)


def test_negatives_are_the_unrated_items_evenly():
    from analysis.offline.deep.negatives import unseen_items

    ratings = analysis.read_ratings(tastes(20, 12, 7))
    drawn = np.bincount(unseen_items(ratings, np.full(20_000, 3), np.random.default_rng(0)), minlength=12)
    rated = ratings.matrix().toarray()[3] > 0
    np.testing.assert_allclose(drawn, np.where(rated, 0, 20_000 / (12 - 7)), rtol=0.06)


def test_sse_pt_cannot_see_ahead():
    import torch

    (model,) = make_models(SMALL["sse-pt"], {}, epochs=1).values()
    model.fit(analysis.read_ratings(tastes()))
    sequences = torch.tensor([[0, 0, 1, 2, 3, 4, 5, 6], [0, 0, 1, 2, 3, 9, 9, 9]])
    first, second = model.network.eval()(torch.tensor([0, 0]), sequences)[0]
    changed = (first - second).abs().amax(dim=1) > 1e-6
    assert changed.tolist() == [False] * 5 + [True] * 3  # the sequences part at their sixth place


@pytest.mark.parametrize("name", SMALL)
def test_no_withheld_rating_leaks(tmp_path, name):
    table = tastes(40)
    late = table.groupby("user")["time"].rank() > 20
    train = table[~late]
    test = table[late & table["item"].isin(train["item"])]
    others = test[::2].assign(rating=1)
    lists = [
        analysis.evaluate(train, SMALL[name], test=rows, graph=triples(tmp_path), epochs=3).lists
        for rows in (test, others)
    ]
    pd.testing.assert_frame_equal(*lists)


@pytest.mark.parametrize("name", SMALL)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, name):
    ratings = analysis.read_ratings(tastes(40))
    graph = read_graph(triples(tmp_path), ratings)
    steps = []

    def interrupt(text):
        if text.startswith("epoch 3"):
            raise KeyboardInterrupt

    unbroken, broken, resumed = (make_models(SMALL[name], {}, epochs=5)[SMALL[name]] for _ in range(3))
    expected = unbroken.train_epochs(ratings, graph)
    with pytest.raises(KeyboardInterrupt):
        broken.train_epochs(ratings, graph, tmp_path / "saved", interrupt)
    log = resumed.train_epochs(ratings, graph, tmp_path / "saved", steps.append)
    assert [step[:7] for step in steps] == ["epoch 4", "epoch 5"]
    assert log["loss"].tolist() == expected["loss"].tolist()
    np.testing.assert_array_equal(resumed.score(np.arange(40)), unbroken.score(np.arange(40)))


def test_a_checkpoint_that_holds_code_is_refused(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    analysis.evaluate(tastes(40), "ncf", epochs=1, checkpoints=tmp_path)
    next(tmp_path.glob("*.pt")).write_bytes(pickle.dumps(Payload(), protocol=2))
    with pytest.raises(InputError, match="no checkpoint of recstudy's"):
        analysis.evaluate(tastes(40), "ncf", epochs=1, checkpoints=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_training_stops_early_and_keeps_its_best_epoch():
    log = analysis.evaluate(tastes(40), "ncf:patience=2:epochs=200").epochs
    best = log["validation"].idxmax()
    assert log["kept"].idxmax() == best
    assert log.index[-1] == best + 2  # the patience


def test_the_figure_of_metrics_over_epochs_with_settings_from_a_file(tmp_path):
    files = [write(tmp_path / "r.csv", tastes(40)), "--genome", write(tmp_path / "g.csv", genome())]
    settings = write(tmp_path / "models.toml", '[ncf]\npreset = "authors"\nfactors = 4\n')
    options = ["--models", "ncf", "--settings", settings, "--epochs", 4, "--every", 2]
    done = run("offline", *files, *options, "--out", tmp_path / "out")
    epochs = pd.read_csv(tmp_path / "out" / "tables" / "epochs.csv").dropna()
    assert done.status == 0
    assert epochs["epoch"].tolist() == [2, 4]
    baseline = analysis.evaluate(tastes(40), "funk-svd", split="folds:5", genome=genome()).table["mean"]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out" / "tables" / "baseline.csv")["mean"], baseline, rtol=1e-5)
    assert (tmp_path / "out" / "figures" / "epochs.png").exists()
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "batch = 256" in report
    assert "factors = 4" in report
    assert not list((tmp_path / "out").rglob("*.pt"))


@pytest.mark.parametrize(
    ("name", "message"), [("bert4rec", "no usable times"), ("sse-pt", "no usable times"), ("ripplenet", "`graph`")]
)
def test_a_model_refuses_data_that_it_cannot_use(name, message):
    with pytest.raises(InputError, match=message):
        analysis.evaluate(tastes().assign(time=0), name)


def test_too_few_epochs_are_noted():
    result = analysis.evaluate(tastes(20), SMALL["glocal-k"], epochs=2, every=3)
    assert "never measured" in " ".join(result.notes)
    assert "pretraining=1," in result.trained["settings"][0]


def test_a_device_that_cannot_compute_is_refused():
    with pytest.raises(InputError, match="device=cpu"):
        analysis.evaluate(tastes(20), "ncf:device=meta")


def test_plain_triples_with_an_item_map_give_the_same_graph(tmp_path):
    ratings = analysis.read_ratings(tastes())
    recbole = read_graph(triples(tmp_path), ratings)
    for old, new in (("graph.kg", "kg.txt"), ("graph.link", "map.txt")):
        write(tmp_path / new, (tmp_path / old).read_text().partition("\n")[2])
    plain = read_graph(tmp_path / "kg.txt", ratings, tmp_path / "map.txt")
    assert plain.head.tolist() == list(range(60))
    assert plain.entities == 60 + 6  # films and directors
    assert plain.tail.tolist() == recbole.tail.tolist()
    with pytest.raises(InputError, match="`item_map`"):
        read_graph(tmp_path / "kg.txt", ratings)
