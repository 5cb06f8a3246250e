"""The commands that plan a study."""

import datetime as dt
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli.options import (
    Dates,
    Figures,
    Format,
    Jobs,
    Scheduler,
    Seed,
    file,
    new_file,
    number,
    with_flags,
)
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
from analysis.errors import InputError, count, quote

_CHOOSE = "How many of which conditions each person gets. Repeat it for each group."
_PEOPLE = "A table with a column participant or user, or a bare list."
_LOG = "Further users and items that must not be shown to them, such as the whole log."


def select(
    ratings: Annotated[Path, Argument(help="The log of ratings: user, item, rating, time.")],
    logins: Annotated[Path, Argument(help="The log of logins: user, time.")],
    out: Annotated[Path, Option(metavar="DIR", help="The selection's folder.")] = Path("selection"),
    until: Annotated[
        dt.datetime | None, Option(formats=["%Y-%m-%d"], help="The year's last day.  [default: the logs' last]")
    ] = None,
    logins_over: Annotated[int, number("Logins in that year that a person must exceed.", 0)] = 12,
    ratings_over: Annotated[int, number("Ratings in that year that a person must exceed.", 0)] = 20,
    years: Annotated[int, number("Years of ratings to keep.")] = 3,
    min_item_ratings: Annotated[int, number("Kept ratings that an item must have.", 0)] = 20,
    dates: Dates = None,
) -> None:
    """Choose the participants, and their ratings, from activity logs."""
    from analysis.planning.history import ALREADY_RATED
    from analysis.planning.select import select
    from analysis.report.saving import save_folder
    from analysis.report.sheets import csv_bytes

    selection = select(
        ratings,
        logins,
        until=until,
        logins_over=logins_over,
        ratings_over=ratings_over,
        years=years,
        min_item_ratings=min_item_ratings,
        dates=dates,
    )
    files = {
        "people.csv": csv_bytes(selection.people),
        "ratings.csv": csv_bytes(selection.ratings),
        ALREADY_RATED: csv_bytes(selection.already_rated),
        "steps.csv": csv_bytes(selection.steps),
    }
    save_folder(files, out)
    print(selection.steps.to_string(index=False))
    print(f"Wrote {', '.join(files)} to {out}")


def recommend(
    ratings: Annotated[Path, Argument(help="The ratings to train on: user, item, rating and perhaps time.")],
    people: Annotated[Path, Argument(help=_PEOPLE)],
    models: Annotated[str, Option(metavar="A,B", help="The recommenders, as for `recstudy offline`.")],
    out: Annotated[Path, Option(metavar="FILE", help="The lists: model, user, rank, item.")] = Path("lists.csv"),
    log: Annotated[Path | None, file(_LOG)] = None,
    top: Annotated[int, number("The length of a list.")] = 12,
    min_ratings: MinRatings = None,
    graph: Graph = None,
    item_map: ItemMap = None,
    epochs: Epochs = None,
    settings: ModelSettings = None,
    checkpoints: Checkpoints = None,
    user: UserColumn = None,
    item: ItemColumn = None,
    rating: RatingColumn = None,
    time: TimeColumn = None,
    dates: Dates = None,
    seed: Seed = 0,
) -> None:
    """Make each participant's lists, from items that they have never rated."""
    import pandas as pd

    from analysis.planning.recommend import recommend
    from analysis.report.saving import save_bytes
    from analysis.report.sheets import table_bytes

    # A name that is taken, or whose format is unknown, must show before the training.
    table_bytes(pd.DataFrame(), new_file(out))
    with showing_progress() as progress:
        lists = recommend(
            ratings,
            people,
            models,
            log=log,
            top=top,
            min_ratings=min_ratings,
            graph=graph,
            item_map=item_map,
            epochs=epochs,
            settings=settings,
            checkpoints=checkpoints,
            user=user,
            item=item,
            rating=rating,
            time=time,
            dates=dates,
            seed=seed,
            progress=progress,
        )
    save_bytes(table_bytes(lists, out), new_file(out))
    people_count = count(lists["user"].nunique(), "person", "people")
    print(f"Wrote {out}: lists by {count(lists['model'].nunique(), 'model')} for {people_count}")


def assign(
    people: Annotated[Path, Argument(help=_PEOPLE)],
    choose: Annotated[list[str], Option(metavar="K:A,B,...", help=_CHOOSE)],
    out: Annotated[Path, file("The assignment: participant, position, condition, batch.")],
    batch: Annotated[int, number("The most people in a batch.")] = 500,
    extend: Annotated[bool, Option("--extend", help="Add the new people to the assignment in --out.")] = False,
    seed: Seed = 0,
) -> None:
    """Decide who sees which conditions, and in which order."""
    from analysis.planning.assign import make_assignment
    from analysis.report.appending import with_rows
    from analysis.report.saving import one_at_a_time, save_bytes
    from analysis.report.sheets import table_bytes

    with one_at_a_time(out):
        if out.exists() and not extend:
            raise InputError(
                f"{out} exists, and people may have answered it. Add people with --extend, or name another file."
            )
        assignment = make_assignment(people, choose, batch=batch, extend=out if extend else None, seed=seed)
        table = assignment.whole
        if extend and assignment.added.empty:
            print("Nobody is new, so the file stays as it is.")
        elif extend and out.suffix.lower() == ".xlsx":
            save_bytes(with_rows(out, assignment.added), out)  # which keeps the user's other sheets and formats
        else:
            save_bytes(table_bytes(table, out), out)
    counts = table.groupby(["condition", "position"]).size().unstack(fill_value=0)
    print(counts.to_string())
    people_count = count(table["participant"].nunique(), "person", "people")
    batch_count = count(table["batch"].nunique(), "batch", "batches")
    print(f"{out} has {people_count} in {batch_count}.")


def kit(
    assignment: Annotated[Path, Argument(help="From `recstudy assign`.")],
    lists: Annotated[Path, Argument(help="From `recstudy recommend`, or your own: model, user, rank, item.")],
    out: Annotated[Path, Option(metavar="DIR", help="The kit's folder.")] = Path("kit"),
    titles: Annotated[Path | None, file("The items' titles as in movies.csv, and perhaps links and pictures.")] = None,
    contacts: Annotated[Path | None, file("Columns to add for each participant, such as Email.")] = None,
    ratings: Annotated[
        Path | None, file("The ratings behind the lists, to check the lists and to compute their metrics.")
    ] = None,
    log: Annotated[Path | None, file(_LOG)] = None,
    genome: Annotated[Path | None, file("With --ratings: the Tag Genome, or genres or tags.")] = None,
    items: Annotated[str, Option(metavar="NOUN", help="What is recommended, in the plural.")] = "films",
    top: Annotated[int | None, number("Show the first N unseen items.  [default: the longest list's length]")] = None,
    length_by_condition: Annotated[
        bool, Option("--length-by-condition", help="The conditions are meant to differ in length.")
    ] = False,
    allow_same_items: Annotated[
        bool, Option("--allow-same-items", help="The conditions are meant to differ only in order or presentation.")
    ] = False,
) -> None:
    """Check the lists, and write the contact table, the questionnaire and the study file."""
    from analysis.report.kit import write_kit

    written = write_kit(
        assignment,
        lists,
        out,
        titles=titles,
        contacts=contacts,
        ratings=ratings,
        log=log,
        genome=genome,
        items=items,
        top=top,
        length_by_condition=length_by_condition,
        allow_same_items=allow_same_items,
    )
    if len(written.overlap):
        print("The overlap, as the number of items that a person's two lists share:")
        print(written.overlap.to_string(index=False, float_format="{:.1f}".format))
    for note in written.notes:
        print(note)
    for warning in written.warnings:
        print(f"Warning: {with_flags(warning, kit)}", file=sys.stderr)
    print(f"Wrote the kit to {out}. Save the answers there as responses.csv, then run:")
    print(f"recstudy report {quote(out / 'study.toml', 500)}")


def power(
    effect: Annotated[float | None, Option(metavar="D", help="A difference in SDs, or a standardised path.")] = None,
    pilot: Annotated[Path | None, file("A study file whose people are resampled, in place of --effect.")] = None,
    choose: Annotated[list[str] | None, Option(metavar="K:A,B,...", help=f"{_CHOOSE}  [default: the paper's]")] = None,
    design: Annotated[
        str | None, Option(metavar='"2 between x 3 within"', help="Factors A, B, ..., in place of --choose.")
    ] = None,
    icc: Annotated[
        float | None, Option(metavar="R", help="The variance's share between people.  [default: 0.35]")
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Ratings per person and condition.")] = None,
    stimuli: Annotated[int | None, Option(metavar="N", help="Stimuli per condition; with a pilot, in all.")] = None,
    nested: Annotated[bool, Option("--nested", help="Each condition has stimuli of its own.")] = False,
    slope_sd: Annotated[
        float | None, Option(metavar="SD", help="Of people's tastes for a condition.  [default: 0.3 with trials]")
    ] = None,
    stimulus_sd: Annotated[float | None, Option(metavar="SD", help="Of the stimuli.  [default: 0.3]")] = None,
    term: Annotated[str | None, Option(metavar="A:B", help="Test a main effect or an interaction.")] = None,
    hypothesis: Annotated[str | None, Option(metavar="NAME", help="Test one of the pilot's hypotheses.")] = None,
    family: Annotated[int | None, Option(metavar="N", help="Plan for one of so many declared hypotheses.")] = None,
    contrast: Annotated[str | None, Option(metavar="A,B", help="The pair to test.  [default: the first two]")] = None,
    measure: Annotated[str | None, Option(metavar="NAME", help="Of the pilot's contrast.  [default: its goal]")] = None,
    path: Annotated[str | None, Option(metavar='"Y ~ X"', help="Test a path, not a contrast.")] = None,
    people: Annotated[str, Option(metavar="N,...", help="The sizes to try.  [default: around the target]")] = "",
    runs: Annotated[int, number("Simulated studies at each size.")] = 1000,
    target: Annotated[float, Option(metavar="P", help="The power that is wanted.")] = 0.8,
    response_rate: Annotated[float, Option(metavar="P", help="The share of those invited who answer.")] = 0.14,
    out: Annotated[Path, Option(metavar="DIR", help="The report's folder.")] = Path("reports", "power"),
    to: Format = "html",
    figures: Figures = "",
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find by simulation how many people a study needs."""
    from analysis.planning.power import power
    from analysis.report.formats.text import print_section
    from analysis.report.output import check_output
    from analysis.report.planning import power_section, write_power_report
    from analysis.study.load import load_study

    sizes = people.replace(",", " ").split()
    if not all(size.isdecimal() for size in sizes):
        raise InputError(f"{quote(people)} is not a list of sizes. Write it as in 100,200,400.")
    check_output(out, to, figures)
    with showing_progress() as progress:
        result = power(
            effect,
            pilot=load_study(pilot) if pilot else None,
            choose=choose,
            design=design,
            icc=icc,
            trials=trials,
            stimuli=stimuli,
            nested=nested,
            slope_sd=slope_sd,
            stimulus_sd=stimulus_sd,
            term=term,
            hypothesis=hypothesis,
            family=family,
            contrast=contrast,
            measure=measure,
            path=path,
            people=[int(size) for size in sizes],
            runs=runs,
            target=target,
            response_rate=response_rate,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    written = write_power_report(result, out, to=to, figures=figures)
    print_section(power_section(result))
    print(f"\nWrote {written.path}")
