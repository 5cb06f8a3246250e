"""What a shared folder says about itself: its codebook and its README."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis import __version__
from analysis.sharing.table import SharedTable

_README = """\
{title}
{simulated}
This folder was written by recstudy {version}.

data.csv      The analysed data, with a row for each rating. Rows without a rating come last: they hold an answer to a
              choice, or what someone was asked once. An empty cell is a missing answer. An apostrophe before =, +, -
              or @ only keeps a spreadsheet from running the cell.
codebook.csv  What each column holds, and what was changed or left out.
study.toml    The declared analysis. Run it with: recstudy report study.toml
check.R       Recomputes the main results in R. Run it in this folder with: Rscript check.R
results.csv   recstudy's values, which check.R compares with its own, and the difference that is allowed for each.
{terms}
What was changed

{changes}

How the results compare with the original's

{results}
"""
_TERMS = "terms.csv     Terms for the position, covariates or stimuli that check.R takes as recstudy coded them.\n"


def codebook(table: SharedTable, changes: Mapping[str, str]) -> pd.DataFrame:
    """A row for each column, and then one for each thing that was left out."""
    rows = []
    for column in table.columns:
        filled = column.cells != "" if column.is_text else ~np.isnan(column.cells)
        rows.append(
            {
                "column": column.name,
                "role": column.role,
                "description": column.description,
                "values": column.values,
                "filled": str(filled.sum()),
                "changed": changes.get(column.name, ""),
            }
        )
    shared = {column.name for column in table.columns}
    rows += [
        {"column": name, "role": "left out", "changed": why} for name, why in changes.items() if name not in shared
    ]
    return pd.DataFrame(rows).fillna("")


def readme(title: str, simulated: bool, changes: Sequence[str], results: Sequence[str], has_terms: bool) -> str:
    return _README.format(
        title=title,
        simulated="\nThese data are simulated.\n" if simulated else "",
        version=__version__,
        terms=_TERMS if has_terms else "",
        changes="\n".join(f"- {line}" for line in changes),
        results="\n".join(f"- {line}" for line in results),
    )
