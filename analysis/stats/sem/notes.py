"""Sentences on how a model's products were formed, and on the paths that have no test."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.errors import listing, quote
from analysis.stats.sem.claims import name_rows
from analysis.stats.sem.data import Prepared


def notes_on_products(prepared: Prepared) -> Iterator[str]:
    specification = prepared.specification
    products = [name for name in prepared.model.structural if specification.is_product(name)]
    if products:
        yield (
            f"For {listing(products, 4)}, both sides were centred on their means before they were multiplied. "
            "So the path from each side holds at the mean of the other."
        )
    for name in specification.latent_products:
        indicators = prepared.model.measured_by(name)
        equal = ", with equal loadings" if len(indicators) == 2 else ""
        yield f"{quote(name)} is a latent variable that is measured by {listing(indicators)}{equal}."
    if specification.latent_products:
        yield "All exogenous variables were allowed to covary."


def notes_on_untested(parameters: pd.DataFrame, rests_on_few: np.ndarray, has_stimuli: bool) -> Iterator[str]:
    """`rests_on_few` marks the parameters on whose predictor fewer than five people differ from the rest."""
    is_path = (parameters["op"] == "~") & (parameters["kind"] != "adjustment")
    on_few = parameters[is_path & rests_on_few]
    if len(on_few):
        yield (
            f"There is no test of {name_rows(on_few)}, because fewer than five people differ from the rest "
            "on the predictor."
        )
    without_df = parameters[is_path & ~rests_on_few & (parameters["se"] > 0) & parameters["p"].isna()]
    if len(without_df) and has_stimuli:
        yield (
            f"There is no test of {name_rows(without_df)}, because too few stimuli differ on the predictor. "
            "Remove `stimulus` from [responses] for a test that holds for just these stimuli."
        )
    elif len(without_df):
        yield (
            f"There is no test of {name_rows(without_df)}, because its error cannot be estimated. "
            "If the units of its two variables are extremely different, rescale one."
        )
