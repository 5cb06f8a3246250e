"""The commands that plan a study."""

import datetime as dt
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from analysis.cli.options import Dates, Figures, Format, Jobs, Scheduler, Seed, file, number
from analysis.cli.progress import showing_progress
from analysis.errors import InputError, count, quote

_CHOOSE = "How many of which conditions each person gets. Repeat it for each group."


def select(
    ratings: Annotated[Path, Argument(help="The log of ratings: user, item, rating, time.")],
    logins: Annotated[Path, Argument(help="The log of logins: user, time.")],
    out: Annotated[Path, Option(metavar="DIR", help="It gets people.csv, ratings.csv and steps.csv.")] = Path(
        "selection"
    ),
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
    from analysis.planning.select import select
    from analysis.report.saving import save_folder
    from analysis.report.sheets import csv_bytes

    counts = {"logins_over": logins_over, "ratings_over": ratings_over, "min_item_ratings": min_item_ratings}
    chosen = select(ratings, logins, until=until, years=years, dates=dates, **counts)
    save_folder({f"{name}.csv": csv_bytes(getattr(chosen, name)) for name in ("people", "ratings", "steps")}, out)
    print(chosen.steps.to_string(index=False), f"Wrote people.csv, ratings.csv and steps.csv to {out}", sep="\n")


def assign(
    people: Annotated[Path, Argument(help="A table with a column participant or user, or a bare list.")],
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
        made = make_assignment(people, choose, batch=batch, extend=out if extend else None, seed=seed)
        table = made.whole
        in_place = extend and out.suffix.lower() == ".xlsx"
        if len(made.added) or not extend:
            save_bytes(with_rows(out, made.added) if in_place else table_bytes(table, out), out)
    print(table.groupby(["condition", "position"]).size().unstack(fill_value=0).to_string())
    sizes = (
        count(table["participant"].nunique(), "person", "people"),
        count(table["batch"].nunique(), "batch", "batches"),
    )
    print(f"Wrote {out}: {sizes[0]} in {sizes[1]}")


def kit(
    assignment: Annotated[Path, Argument(help="From `recstudy assign`.")],
    lists: Annotated[Path, Argument(help="From `recstudy offline`: model, user, rank, item.")],
    out: Annotated[Path, Option(metavar="DIR", help="The kit's folder.")] = Path("kit"),
    titles: Annotated[Path | None, file("The items' titles, as in movies.csv.")] = None,
    contacts: Annotated[Path | None, file("Columns to add for each participant, such as an e-mail address.")] = None,
    ratings: Annotated[
        Path | None, file("The ratings behind the lists, to compare computed and perceived metrics.")
    ] = None,
    genome: Annotated[Path | None, file("With --ratings: the Tag Genome, or genres or tags.")] = None,
    items: Annotated[str, Option(metavar="NOUN", help="What is recommended, in the plural.")] = "films",
) -> None:
    """Write the contact table, the questionnaire and the study file."""
    from analysis.report.planning import write_kit

    write_kit(assignment, lists, out, titles=titles, contacts=contacts, ratings=ratings, genome=genome, items=items)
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

    if not all(map(str.isdecimal, sizes := people.replace(",", " ").split())):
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
            people=list(map(int, sizes)),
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
