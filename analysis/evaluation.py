"""An offline evaluation from its arguments to its result: `offline` runs the experiment, and `stats` summarises it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from analysis.aliases import File
from analysis.errors import InputError, quote
from analysis.example import EXAMPLE
from analysis.offline import accuracy, experiment
from analysis.offline.graph import read_graph
from analysis.offline.models import Models, make_models, read_model_settings
from analysis.offline.ratings import Ratings
from analysis.offline.reading import read_ratings
from analysis.offline.splits import make_split
from analysis.offline.tables import Data
from analysis.offline.trial import Setup
from analysis.offline.vectors import load_vectors
from analysis.parallel import cores
from analysis.stats.analyses.offline import Offline, summarise

_LONGEST_LIST = 1000
_MOST_SEEDS = 1000


def evaluate(
    ratings: Ratings | Data | None = None,
    models: Models | None = None,
    *,
    lists: Data | None = None,
    predictions: Data | None = None,
    genome: Data | None = None,
    graph: File | None = None,
    item_map: File | None = None,
    user: str | None = None,
    item: str | None = None,
    rating: str | None = None,
    time: str | None = None,
    dates: str | None = None,
    split: str | None = None,
    test: Data | None = None,
    relevant: float | str | None = None,
    cutoffs: int | str | Sequence[int] = accuracy.CUTOFF,
    top: int = 8,
    min_ratings: int | None = None,
    users: Data | None = None,
    epochs: int | None = None,
    every: int | None = None,
    settings: File | None = None,
    checkpoints: File | None = None,
    seed: int = 0,
    seeds: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: experiment.Progress = lambda step, done, total: None,
) -> Offline:
    """Train and judge recommenders, or judge lists and predictions that were made elsewhere.

    Each two models are compared on the users and pairs that both cover, by paired t tests over users whose errors also
    hold the variance over seeds. A missing list is a miss, and users without training data are reported apart.
    docs/offline.md defines the file formats, splits and metrics.

    Parameters
    ----------
    ratings : Ratings, path or pandas.DataFrame, optional
        User, item, and perhaps rating and time. Without them, simulated ratings are used.
    models : str, sequence or mapping, optional
        The recommenders to train. The default is a set of quick ones that suit the data, or none if `lists` or
        `predictions` are given.
    lists : path or pandas.DataFrame, optional
        Lists to judge: model, user, rank, item.
    predictions : path or pandas.DataFrame, optional
        Predictions to judge: model, user, item, prediction.
    genome : path or pandas.DataFrame, optional
        The Tag Genome, genres or tags. The default is such a file beside the ratings.
    graph, item_map : path, optional
        A knowledge graph's triples, and each item's entity in it.
    user, item, rating, time : str, optional
        The names of those columns in `ratings` and `test`, where they are unusual. `rating="none"` reads every row as
        an interaction, and `time="none"` ignores the times.
    dates : str, optional
        "day-first" or "month-first", where the dates do not show which.
    split : str, optional
        Which ratings are withheld: "holdout", "random", "last", "time", "time:2019-01-31", "pairs", "folds:5" or
        "none". The default is "holdout", or "none" if no model is trained.
    test : path or pandas.DataFrame, optional
        The ratings to withhold, in place of `split`.
    relevant : float or "any", optional
        The lowest withheld rating that is a hit. The default is the top quarter of the scale, such as 4 or 5 of 5.
    cutoffs : int or sequence of int, default 10
        The ranks at which HR, NDCG, Recall, MRR, MAP and catalogue coverage are taken.
    top : int, default 8
        The length of the lists that are kept, and that novelty, diversity and serendipity are measured on.
    min_ratings : int, optional
        The training ratings that make an item a candidate. The default is up to 20, and no more than the rarest
        item in `lists` has.
    users : path or pandas.DataFrame, optional
        The users whose lists are kept. The metrics still cover everyone.
    epochs : int, optional
        The most epochs, for every model that has them.
    every : int, optional
        Measure the deep models' lists after every so many epochs.
    settings : path, optional
        A TOML file with a table of settings for each model.
    checkpoints : path, optional
        The folder that keeps the deep models' checkpoints.
    seed : int, default 0
        The seed of the split, and the first seed of the models.
    seeds : int, default 1
        How often to train each model that uses random numbers. With one seed, no difference from it is tested.
    jobs : int, optional
        The number of cores to use.
    scheduler : str, optional
        The address of a Dask scheduler that runs the trials.
    progress : callable, optional
        It is called with the current step, the number of trials done and their total.

    Returns
    -------
    Offline
        Each metric's mean over users, each model's coverage, and paired comparisons of the models.

    Raises
    ------
    InputError
        If an argument or a file cannot be used. Every input is checked before any training.

    Notes
    -----
    Each model is trained on one part of the ratings, and judged on the part that was held out. A metric is computed
    for each user, and two models are compared on the same users. docs/offline.md gives the splits and the formulas.

    References
    ----------
    Novelty, diversity and serendipity follow arXiv:2401.11632, and rank-preference consistency arXiv:2404.17097.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.evaluate(models=["popular", "pure-svd"], jobs=1)  # on simulated ratings
    >>> result.table.query("metric == 'novelty'")[["model", "mean"]].round(2)
          model  mean
    0   popular  0.18
    3  pure-svd  0.25
    >>> figure = result.plot()
    >>> figure = result.plot_consistency()

    With the extra "deep", a model's lists can be followed through its training.

    >>> figure = analysis.evaluate(models="ncf", epochs=4, every=2).plot_epochs()  # doctest: +SKIP
    """
    _check_range("top", top, 1, _LONGEST_LIST)
    _check_range("seeds", seeds, 1, _MOST_SEEDS)
    _check_range("seed", seed, 0)
    for name, value in {"min_ratings": min_ratings, "epochs": epochs, "every": every}.items():
        _check_range(name, value, 1)
    ranks = _read_cutoffs(cutoffs)
    if split and test is not None:
        raise InputError("A test file is a split already. Leave out `split` or `test`.")
    model_settings = read_model_settings(Path(settings)) if settings else {}
    recommenders = make_models(models or (), model_settings, seed=seed, epochs=epochs)

    if ratings is None:
        ratings = replace(read_ratings(EXAMPLE / "simulated-ratings.csv"), simulated=True)
        if genome is None:
            genome = EXAMPLE / "simulated-films.csv"
    columns = {"user": user, "item": item, "rating": rating, "time": time}
    ratings, given_split = experiment.load_ratings(ratings, test, columns, dates, has_lists=lists is not None)
    if models is None and lists is None and predictions is None:
        recommenders = make_models(experiment.default_models(ratings), model_settings, seed=seed, epochs=epochs)
    if not split:
        split = "holdout" if recommenders else "none"
    vectors = None
    vector_notes: list[str] = []
    if recommenders or lists is not None:
        vectors, vector_notes = load_vectors(genome, ratings)
    setup = Setup(
        ratings=ratings,
        split=given_split or make_split(ratings, split, seed),
        vectors=vectors,
        graph=read_graph(Path(graph), ratings, _optional_path(item_map)) if graph else None,
        top=top,
        cutoffs=ranks,
        lowest_hit=accuracy.lowest_hit(ratings, relevant),
        minimum=min_ratings,
        every=every,
        checkpoints=_optional_path(checkpoints),
        jobs=cores(jobs),
    )
    chosen_users = None if users is None else experiment.chosen_users(users, ratings)

    measured = experiment.run_experiment(
        setup,
        recommenders,
        lists=lists,
        predictions=predictions,
        split_was_given=test is not None,
        seed=seed,
        seeds=seeds,
        scheduler=scheduler,
        progress=progress,
    )
    return summarise(measured, seed, chosen_users, vector_notes)


def _check_range(name: str, value: int | None, least: int, most: int | None = None) -> None:
    if value is None:
        return
    if value < least:
        raise InputError(f"`{name}` must be {least} or more.")
    if most and value > most:
        raise InputError(f"`{name}` must be {most:,} or less.")


def _read_cutoffs(cutoffs: int | str | Sequence[int]) -> tuple[int, ...]:
    parts = cutoffs if isinstance(cutoffs, Sequence) and not isinstance(cutoffs, str) else str(cutoffs).split(",")
    texts = [str(part).strip() for part in parts]
    if not texts or not all(text.isdecimal() and len(text) < 10 for text in texts):
        raise InputError(f"`cutoffs` must be whole numbers, as in 5,10,20, and not {quote(cutoffs)}.")
    ranks = sorted({int(text) for text in texts})
    for rank in ranks:
        _check_range("cutoffs", rank, 1, _LONGEST_LIST)
    return tuple(ranks)


def _optional_path(file: File | None) -> Path | None:
    return Path(file) if file else None
