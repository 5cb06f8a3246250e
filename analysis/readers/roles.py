"""Find the columns of logs and data sets by their usual names."""

from analysis.errors import InputError, listing
from analysis.readers.table import Column, Table, plain

# For each role, the headers that have it, in the form that `plain` gives them.
_USUAL_NAMES = {
    "user": "user userid uid participant participantid person personid customerid",
    "item": "item itemid iid movie movieid trackid songid productid bookid",
    "rating": "rating ratings score stars",
    "time": "time timestamp tstamp date datetime logintime logindate ratedat addedat createdat",
    "genres": "genres genre",
    "title": "title name movietitle movietitletokenseq",
    "tag": "tag tagid",
    "relevance": "relevance",
    "model": "model algorithm condition system recommender",
    "rank": "rank position",
    "prediction": "prediction predicted score est estimate",
    "head": "head headid",
    "relation": "relation relationid",
    "tail": "tail tailid",
    "entity": "entity entityid",
}


def is_role(name: str, role: str) -> bool:
    """Say whether a header is a usual name for a role, as "movieId" is for "item"."""
    return plain(name) in _USUAL_NAMES[role].split()


def _candidates(table: Table, role: str) -> list[Column]:
    return [column for column in table.columns if is_role(column.name, role)]


def has_role(table: Table, role: str) -> bool:
    return bool(_candidates(table, role))


def column_for(table: Table, role: str, named: str | None = None, likely: str | None = None) -> Column:
    """Find the column that has a role.

    A column that the user `named` must exist. Otherwise the `likely` one is taken if the table has it, and failing that
    the only column with a usual name.
    """
    if named:
        return table[named]
    if likely and table.find(likely):
        return table[likely]
    candidates = _candidates(table, role)
    if len(candidates) != 1:
        names = listing(column.name for column in candidates or table.columns)
        raise InputError(
            f"{table.source}: which column holds the {role} is not clear among {names}. "
            f'Call it "{role}". (A study file can also name it beside the file, as in {role} = "...".)'
        )
    return candidates[0]
