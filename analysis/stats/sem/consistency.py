"""The coefficients of internal consistency for a measure's k items, and of the distinctness of two measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.errors import Unsupported, listing
from analysis.stats.estimators.multiplicity import ALPHA
from analysis.stats.estimators.sandwich import cr1_covariance
from analysis.stats.model.inference import Interval
from analysis.stats.sem.likelihood import maximise_likelihood
from analysis.stats.sem.model import Model, build_model
from analysis.stats.sem.normal import Sample
from analysis.stats.sem.parameters import Parameter, Roles
from analysis.stats.sem.solution import FitFailed
from analysis.stats.sem.syntax import Syntax
from analysis.study.model import Rows

_NO_VARIANCE = 1e-12


def cronbach_alpha(covariance: np.ndarray) -> float:
    """alpha = k / (k - 1) (1 - sum of the items' variances / variance of their sum) (Cronbach, 1951)."""
    k = len(covariance)
    if k < 2 or not covariance.sum() > _NO_VARIANCE:
        return np.nan
    return float(k / (k - 1) * (1 - np.trace(covariance) / covariance.sum()))


def alpha_interval(alpha: float, rows: Rows) -> Interval:
    """Feldt's (1965) interval: (1 - true alpha) / (1 - alpha) follows F(n - 1, (n - 1)(k - 1)).

    n is the number of independent rows that the complete ones are worth.
    """
    complete = rows.complete()
    if complete.people < 3 or np.isnan(alpha):
        return Interval(np.asarray(np.nan), np.asarray(np.nan))
    k = complete.values.shape[1]
    df = _effective_rows(complete) - 1
    return Interval(
        low=1 - (1 - alpha) * special.fdtri(df, df * (k - 1), 1 - ALPHA / 2),
        high=1 - (1 - alpha) * special.fdtri(df, df * (k - 1), ALPHA / 2),
    )


def _effective_rows(rows: Rows) -> float:
    """The rows over alpha's design effect, but no fewer than the people and no more than the rows.

    The design effect (Kish, 1965) is alpha's variance when clustered by person, over its variance when
    rows are taken for independent.
    """
    centred = rows.values - rows.values.mean(axis=0)
    item_squares = np.sum(centred**2, axis=1)
    sum_squares = np.sum(centred, axis=1) ** 2
    # Alpha depends on the ratio of these two means. This is each row's influence on it, up to a factor.
    influence = item_squares * sum_squares.mean() - sum_squares * item_squares.mean()
    independent = float(cr1_covariance(influence, np.arange(len(rows))))
    clustered = float(cr1_covariance(influence, rows.person))
    if independent <= _NO_VARIANCE or clustered <= independent:
        return len(rows)
    return max(len(rows) * independent / clustered, rows.people)


def item_rest_correlation(covariance: np.ndarray, item: int) -> float:
    """The correlation of one item with the sum of the others."""
    others = np.arange(len(covariance)) != item
    item_variance = covariance[item, item]
    rest_variance = covariance[np.ix_(others, others)].sum()
    if not (item_variance > _NO_VARIANCE and rest_variance > _NO_VARIANCE):
        return np.nan
    return float(covariance[item, others].sum() / np.sqrt(item_variance * rest_variance))


def heterotrait_monotrait(correlation: np.ndarray, items_of_first: int) -> float:
    """HTMT (Henseler et al., 2015), from the absolute correlations of two measures' items.

    It is the mean correlation between the measures, over the geometric mean of the mean within each.
    """
    k = items_of_first
    sizes = np.abs(correlation)
    within_first = sizes[:k, :k][np.triu_indices(k, 1)].mean()
    within_second = sizes[k:, k:][np.triu_indices(len(sizes) - k, 1)].mean()
    if not within_first * within_second > 0:
        return np.nan
    return float(sizes[:k, k:].mean() / np.sqrt(within_first * within_second))


@dataclass(frozen=True, eq=False)
class OneFactor:
    """Each item is its loading times one factor of variance 1, plus a residual."""

    loadings: np.ndarray
    residual_variances: np.ndarray

    @property
    def standardised_loadings(self) -> np.ndarray:
        return self.loadings / np.sqrt(self.loadings**2 + self.residual_variances)

    @property
    def omega(self) -> float:
        """The share of the variance of the items' sum that comes from the factor (McDonald, 1999)."""
        from_factor = self.loadings.sum() ** 2
        return float(from_factor / (from_factor + self.residual_variances.sum()))

    @property
    def average_variance_extracted(self) -> float:
        """The mean squared standardised loading (Fornell & Larcker, 1981)."""
        return float(np.mean(self.standardised_loadings**2))


def fit_one_factor(rows: Rows, names: Sequence[str]) -> OneFactor:
    """By maximum likelihood. Unsupported says, in a clause, why there is no proper solution."""
    k = len(names)
    items = tuple(f"item {number}" for number in range(k))
    label = "equal" if k == 2 else ""  # two items identify a factor only with equal loadings
    parameters = [
        *(Parameter("factor", "=~", item, label) for item in items),
        *(Parameter(item, "~~", item) for item in items),
        Parameter("factor", "~~", "factor", fixed=1.0),
    ]
    model = build_model(Roles(modelled=items, predictors=(), latent=("factor",)), parameters, Syntax(terms=()))
    try:
        values = maximise_likelihood(model, Sample(rows.values, rows.person), _first_component).values
    except FitFailed as failure:
        raise Unsupported("one factor cannot be fitted to its items") from failure

    factor = OneFactor(loadings=values[:k], residual_variances=values[k : 2 * k])
    negative = np.array(names)[factor.residual_variances < 0]
    if len(negative):
        raise Unsupported(f"one factor gives {listing(negative)} a negative variance")
    return factor


def _first_component(model: Model, covariance: np.ndarray) -> np.ndarray:
    """Starting values from the first principal component, shrunk since it overstates the loadings."""
    sd = np.sqrt(np.diag(covariance))
    eigenvalues, vectors = np.linalg.eigh(covariance / np.outer(sd, sd))
    component = vectors[:, -1] if vectors[:, -1].sum() >= 0 else -vectors[:, -1]
    loadings = 0.85 * np.sqrt(eigenvalues[-1]) * component * sd
    return np.concatenate([loadings, sd**2 - loadings**2, [1]])
