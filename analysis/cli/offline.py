"""The command for offline evaluation."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli.options import Dates, Figures, Format, Jobs, Scheduler, Seed, file, number, with_flags
from analysis.cli.progress import showing_progress
from analysis.cli.rating_options import (
    Checkpoints,
    Epochs,
    Graph,
    ItemColumn,
    ItemMap,
    MinRatings,
    ModelSettings,
    RatingColumn,
    TimeColumn,
    UserColumn,
)

_RATINGS = "User, item, and perhaps rating and time.  [default: simulated ones]"
_MODELS = (
    "popular, sc, uc, pure-svd, funk-svd, als, ease, item-knn, implicit-als and user-knn; with the extra "
    '"deep", ncf, bert4rec, sse-pt, glocal-k and ripplenet. Settings follow a name, as in pure-svd:fraction=0.15.  '
    "[default: quick ones that suit the data]"
)
_SPLITS = (
    "holdout (the default: each user's latest 20%, or a random one), random, last, time, time:DATE, pairs, folds:K "
    "or none."
)
_RELEVANT = "The lowest withheld rating that is a hit.  [default: the top quarter of the scale]"
_SEEDS = "How often to train each seeded model. With one seed, nothing is claimed about it."
_OUT = "The report's folder. Files with identifiers go to DIR-private."


def offline(
    ratings: Annotated[Path | None, Argument(help=_RATINGS)] = None,
    models: Annotated[str | None, Option(metavar="A,B", help=_MODELS)] = None,
    lists: Annotated[Path | None, file("Anyone's lists: model, user, rank, item.")] = None,
    predictions: Annotated[Path | None, file("Anyone's predictions: model, user, item, prediction.")] = None,
    genome: Annotated[Path | None, file("The Tag Genome, or genres or tags.  [default: beside the ratings]")] = None,
    graph: Graph = None,
    item_map: ItemMap = None,
    user: UserColumn = None,
    item: ItemColumn = None,
    rating: RatingColumn = None,
    time: TimeColumn = None,
    dates: Dates = None,
    split: Annotated[str | None, Option(metavar="KIND", help=_SPLITS)] = None,
    test: Annotated[Path | None, file("The ratings to withhold, in place of --split.")] = None,
    relevant: Annotated[str | None, Option(metavar="RATING|any", help=_RELEVANT)] = None,
    cutoffs: Annotated[str, Option(metavar="K,K", help="The ranks at which hits and coverage are counted.")] = "10",
    top: Annotated[int, number("The length of the saved lists, and of those for novelty and the like.")] = 8,
    min_ratings: MinRatings = None,
    users: Annotated[Path | None, file("Save only these users' lists.")] = None,
    epochs: Epochs = None,
    every: Annotated[int | None, number("Measure the deep models' lists after every so many epochs.")] = None,
    settings: ModelSettings = None,
    checkpoints: Checkpoints = None,
    out: Annotated[Path, Option(metavar="DIR", help=_OUT)] = Path("reports", "offline"),
    to: Format = "html",
    figures: Figures = "",
    seed: Seed = 0,
    seeds: Annotated[int, number(_SEEDS)] = 1,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Judge recommenders from rating data alone, and write a report."""
    from analysis.evaluation import evaluate
    from analysis.report.folder import STATE
    from analysis.report.offline import check_folders, private_folder, write_offline_report
    from analysis.report.output import check_output

    check_output(out, to, figures)
    inputs = [path for path in (ratings, lists, predictions, genome, test, users) if path]
    check_folders(out, inputs)
    # With these, the same command goes on where it stopped. A cluster's workers may not share the folder.
    own_checkpoints = private_folder(out) / STATE / "checkpoints"
    if not checkpoints and not scheduler:
        checkpoints = own_checkpoints
    with showing_progress() as progress:
        result = evaluate(
            ratings,
            models,
            lists=lists,
            predictions=predictions,
            genome=genome,
            graph=graph,
            item_map=item_map,
            user=user,
            item=item,
            rating=rating,
            time=time,
            dates=dates,
            split=split,
            test=test,
            relevant=relevant,
            cutoffs=cutoffs,
            top=top,
            min_ratings=min_ratings,
            users=users,
            epochs=epochs,
            every=every,
            settings=settings,
            checkpoints=checkpoints,
            seed=seed,
            seeds=seeds,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    written = write_offline_report(result, out, to=to, figures=figures)
    shutil.rmtree(own_checkpoints, ignore_errors=True)
    for note in written.notes:
        print(with_flags(note, offline))
    origin = "" if ratings else " from simulated ratings"
    print(f"Wrote {written.path}{origin}")
    print(f"The tables with users' identifiers are in {written.private}. Share the report without that folder.")
