"""The options of the commands that train recommenders: `offline` and `recommend`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from analysis.cli.options import file, number


def _column(text: str) -> Any:
    return Option(metavar="COL", help=text, show_default=False)


UserColumn = Annotated[str | None, _column("The column of users, if its name is unusual.")]
ItemColumn = Annotated[str | None, _column("The column of items.")]
RatingColumn = Annotated[str | None, _column("The column of ratings, or none to take each row as an interaction.")]
TimeColumn = Annotated[str | None, _column("The column of times, or none to ignore them.")]
Graph = Annotated[Path | None, file("A knowledge graph's triples, for ripplenet.")]
ItemMap = Annotated[Path | None, file("Each item's entity.  [default: beside the graph]")]
MinRatings = Annotated[int | None, number("Ratings that make an item a candidate.  [default: up to 20]")]
Epochs = Annotated[int | None, number("The most epochs, for every model that has them.")]
ModelSettings = Annotated[Path | None, file("TOML with a table of settings for each model.")]
Checkpoints = Annotated[Path | None, Option(metavar="DIR", help="Keep the deep models' checkpoints here.")]
