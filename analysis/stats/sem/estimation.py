"""Fit a model to its rows, by the estimator that suits its variables."""

import numpy as np

from analysis.stats.estimators.newton import inverse
from analysis.stats.sem.likelihood import Maximised, Starts, maximise_likelihood, observed_information
from analysis.stats.sem.likelihood_ratio import LikelihoodDiagnostics
from analysis.stats.sem.model import Model
from analysis.stats.sem.normal import Sample
from analysis.stats.sem.solution import FitFailed, Solution
from analysis.stats.sem.start import start_values
from analysis.study.model import Rows


def name_method(model: Model, rows: Rows) -> str:
    """The estimator, in the words of a methods section."""
    has_missing = np.isnan(rows.values).any()
    if model.ordered:
        correlations = "pairwise polychoric correlations" if has_missing else "polychoric correlations"
        return f"diagonally weighted least squares on {correlations}"
    return "full-information maximum likelihood" if has_missing else "maximum likelihood on complete rows"


def estimate(model: Model, rows: Rows, starts: Starts = start_values) -> Solution:
    """Raises FitFailed where there are no estimates."""
    if model.ordered:
        from analysis.stats.sem.weighted import fit_weighted  # it loads scipy's optimisers, which is slow

        return fit_weighted(model, rows, starts)
    return _fit_likelihood(model, rows, starts)


def _fit_likelihood(model: Model, rows: Rows, starts: Starts) -> Solution:
    """Maximum likelihood with the sandwich covariance (White, 1982), clustered by person.

    With H the observed information and s_g the score of person g, it is H^-1 (sum_g s_g s_g') H^-1, times
    G / (G - 1) if any of the G people has several rows. That is lavaan's `cluster =`, or else its MLR.
    """
    sample = Sample(rows.values, rows.person)
    maximised = maximise_likelihood(model, sample, starts)
    likelihood = maximised.likelihood
    implied = maximised.implied
    moments = maximised.moments
    information = observed_information(likelihood.score, maximised.point, maximised.expected_information)
    if not np.isfinite(information).all():
        raise FitFailed("The solution lies on the edge of what is possible, so it has no errors. Simplify the model.")

    moment_scores = sample.person_scores(moments, likelihood.k)
    to_parameters = inverse(information)[:, likelihood.k :] @ model.constraints.basis.T
    influence = moment_scores @ (likelihood.moment_jacobian(implied) @ to_parameters)
    factor = rows.people / (rows.people - 1) if rows.people < len(rows) else 1.0

    # Each variable's regression on the observed ones. For a factor, that gives its regression scores.
    regressions = np.linalg.solve(moments.covariance, implied.covariance[: sample.p])
    return Solution(
        model=model,
        values=maximised.values,
        implied=implied,
        covariance=factor * influence.T @ influence,
        sandwich_factor=factor,
        information_share=_information_share(maximised, information),
        expected_values=sample.filled(moments) @ regressions,
        df=likelihood.df,
        diagnostics=LikelihoodDiagnostics(maximised, information, moment_scores, factor),
    )


def _information_share(maximised: Maximised, information: np.ndarray) -> np.ndarray:
    """Each parameter's variance if the rows were complete, over its variance by the observed information.

    That is 1 less the fraction of missing information (Savalei & Rhemtulla, 2012).
    """
    k = maximised.likelihood.k
    basis = maximised.likelihood.model.constraints.basis
    if_complete = np.sum(basis @ inverse(maximised.expected_information)[k:, k:] * basis, axis=1)
    as_observed = np.sum(basis @ inverse(information)[k:, k:] * basis, axis=1)
    return np.divide(if_complete, as_observed, out=np.ones(len(basis)), where=as_observed > 0)
