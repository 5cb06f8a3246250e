"""How the conditions were compared: the models, the tests and the libraries."""

import pandas as pd

from analysis.report.glossary import Glossary
from analysis.report.wording import (
    names,
    points,
)
from analysis.stats.analyses.contrasts import Contrasts


def models_in_words(result: Contrasts, words: Glossary) -> str:
    """Which model served which measures."""
    measures_of: dict[str, list[str]] = {}
    for measure, model in result.models.items():
        measures_of.setdefault(model, []).append(measure)
    sentences = [
        f"Conditions were compared on {words.names(measures)} by {model}." for model, measures in measures_of.items()
    ]
    if len(measures_of) == 1:
        sentences = [f"Conditions were compared on each measure by {next(iter(measures_of))}."]
    if result.covariates:
        itself = ", but no measure for itself" if set(result.covariates) & set(result.models) else ""
        sentences.append(f"The comparisons were adjusted for {names(result.covariates)}{itself}.")
    return " ".join(sentences)


def contrast_method(result: Contrasts, words: Glossary, factorial: bool) -> str:
    """The section's sentences in the methods paragraph."""
    sentences = [models_in_words(result, words)]
    models = " ".join(result.models.values())
    if "robust" in models:
        sentences.append(
            "Robust errors were CR2, with the degrees of freedom of Bell and McCaffrey (2002) and the approximate "
            "Hotelling test (Pustejovsky & Tipton, 2018)."
        )
    if "by stimulus" in models:
        sentences.append("The two ways of clustering were combined as by Cameron et al. (2011).")
    if len(result.variances):
        sentences.append(
            "Crossed random effects were fitted by REML, with Satterthwaite's degrees of freedom "
            "(Kuznetsova et al., 2017)."
        )
    if factorial:
        sentences.append("Main effects and interactions were type III tests, with Holm's correction (Holm, 1979).")
    sentences.append("All pairs were tested with Tukey's adjustment (Games & Howell, 1976).")
    if result.margin:
        sentences.append(
            f"Equivalence within {points(result.margin)} was tested by two one-sided tests (Schuirmann, 1987)."
        )
    return " ".join(sentences)


def contrast_libraries(result: Contrasts, classical: pd.DataFrame | None) -> list[str]:
    libraries = ["formulaic"]
    if any(result.measures[measure].kind in ("binary", "count") for measure in result.models):
        libraries.append("statsmodels")
    if classical is not None and classical["p_corrected"].notna().any():
        libraries.append("pingouin")
    return libraries
