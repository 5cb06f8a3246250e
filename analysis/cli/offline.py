"""The command for offline evaluation."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli.options import Dates, Figures, Format, Jobs, Scheduler, Seed, file, number
from analysis.cli.progress import showing_progress

_MODELS = (
    'popular, sc, uc, pure-svd, funk-svd, als (the default six) and user-knn; with the extra "deep", ncf, bert4rec, '
    "sse-pt, glocal-k and ripplenet. Settings follow a name, as in pure-svd:fraction=0.15."
)
_SPLITS = "holdout (the default: each user's latest 20%, or a random one), random, last, pairs, folds:K or none."


def offline(
    ratings: Annotated[Path | None, Argument(help="User, item, rating and time.  [default: simulated ones]")] = None,
    models: Annotated[str | None, Option(metavar="A,B", help=_MODELS)] = None,
    lists: Annotated[Path | None, file("Anyone's lists: model, user, rank, item.")] = None,
    predictions: Annotated[Path | None, file("Anyone's predictions: model, user, item, prediction.")] = None,
    genome: Annotated[Path | None, file("The Tag Genome, or genres or tags.  [default: beside the ratings]")] = None,
    graph: Annotated[Path | None, file("A knowledge graph's triples, for ripplenet.")] = None,
    item_map: Annotated[Path | None, file("Each item's entity.  [default: beside the graph]")] = None,
    split: Annotated[str | None, Option(metavar="KIND", help=_SPLITS)] = None,
    test: Annotated[Path | None, file("The ratings to withhold, in place of --split.")] = None,
    dates: Dates = None,
    top: Annotated[int, number("The length of a list.")] = 8,
    min_ratings: Annotated[int | None, number("Ratings that make an item a candidate.  [default: up to 20]")] = None,
    users: Annotated[Path | None, file("Save only these users' lists.")] = None,
    epochs: Annotated[int | None, number("The most epochs, for every model that has them.")] = None,
    every: Annotated[int | None, number("Measure the deep models' lists after every so many epochs.")] = None,
    settings: Annotated[Path | None, file("TOML with a table of settings for each model.")] = None,
    checkpoints: Annotated[Path | None, Option(metavar="DIR", help="Keep the deep models' checkpoints here.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="The report's folder.")] = Path("reports", "offline"),
    to: Format = "html",
    figures: Figures = "",
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Judge recommenders from rating data alone, and write a report."""
    from analysis.report.folder import STATE, check_inputs
    from analysis.report.offline import write_offline_report
    from analysis.report.output import check_output
    from analysis.stats.analyses.offline import evaluate

    check_output(out, to, figures)
    check_inputs(out, filter(None, [ratings, lists, predictions, genome, test, users]))
    unfinished = out / STATE / "checkpoints"  # so that the same command goes on where it was interrupted
    with showing_progress() as progress:
        result = evaluate(
            ratings,
            models,
            lists=lists,
            predictions=predictions,
            genome=genome,
            graph=graph,
            item_map=item_map,
            split=split,
            test=test,
            dates=dates,
            top=top,
            min_ratings=min_ratings,
            users=users,
            epochs=epochs,
            every=every,
            settings=settings,
            checkpoints=checkpoints or (None if scheduler else unfinished),
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    written = write_offline_report(result, out, to=to, figures=figures)
    shutil.rmtree(unfinished, ignore_errors=True)
    print(*written.notes, f"Wrote {written.path}{' from simulated ratings' * (ratings is None)}", sep="\n")
