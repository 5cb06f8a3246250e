"""The likelihood of a pair of answers whose residuals are standard normal with correlation r, and its derivatives.

An ordered answer puts its residual between two bounds, so its array has two columns. Any other answer puts it at one
point, and has one column. Throughout, s = sqrt(1 - r^2) is the SD of one residual given the other.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.stats.estimators.probit import normal_density, normal_mass

# A rectangle's mass below this is lost in rounding. The floor also limits an outlier's weight, much as lavaan's does.
_SMALLEST_MASS = 1e-15
_BOUND_SIGNS = np.array([-1.0, 1.0])  # raising a lower bound takes mass away, and raising an upper one adds it


class PairLikelihood(NamedTuple):
    """Each row's log-likelihood, with its derivatives by r and by each column of the two answers."""

    value: np.ndarray
    by_r: np.ndarray
    by_a: np.ndarray
    by_b: np.ndarray


def pair_likelihood(a: np.ndarray, b: np.ndarray, r: float) -> PairLikelihood:
    """If only one of the two answers is ordered, it is `a`."""
    if b.shape[1] == 2:
        return _both_ordered(a, b, r)
    return _given_a_point(a, b, r)


def _both_ordered(a: np.ndarray, b: np.ndarray, r: float) -> PairLikelihood:
    """The polychoric likelihood is the mass of a rectangle (Olsson, 1979).

    With F the bivariate normal distribution function, the mass is
    F(a_upper, b_upper) - F(a_lower, b_upper) - F(a_upper, b_lower) + F(a_lower, b_lower).
    The derivative of F by r is its density.
    """
    s = np.sqrt(1 - r**2)
    mass = np.zeros(len(a))
    mass_by_r = np.zeros(len(a))
    for h, h_sign in zip(a.T, _BOUND_SIGNS, strict=True):
        for k, k_sign in zip(b.T, _BOUND_SIGNS, strict=True):
            density = normal_density(h) * normal_density((k - r * h) / s) / s
            mass += h_sign * k_sign * _bivariate_cdf(h, k, r)
            mass_by_r += h_sign * k_sign * density

    log_mass, log_by_mass = _logarithm(mass)
    by_a = _mass_by_bounds(a, b, r) * log_by_mass[:, None]
    by_b = _mass_by_bounds(b, a, r) * log_by_mass[:, None]
    return PairLikelihood(log_mass, mass_by_r * log_by_mass, by_a, by_b)


def _mass_by_bounds(own: np.ndarray, other: np.ndarray, r: float) -> np.ndarray:
    """The density at each of one answer's bounds, times the chance of the other answer there."""
    s = np.sqrt(1 - r**2)
    lower = (other[:, [0]] - r * own) / s
    upper = (other[:, [1]] - r * own) / s
    return _BOUND_SIGNS * normal_density(own) * normal_mass(lower, upper)


def _given_a_point(a: np.ndarray, b: np.ndarray, r: float) -> PairLikelihood:
    """The density of b, times the likelihood of a given b, which depends on u = (a - r b) / s."""
    s = np.sqrt(1 - r**2)
    u = (a - r * b) / s
    u_by_r = (r * a - b) / s**3
    if a.shape[1] == 2:  # polyserial: Phi(u_upper) - Phi(u_lower)
        log_of_a, log_by_mass = _logarithm(normal_mass(u[:, 0], u[:, 1]))
        by_u = _BOUND_SIGNS * normal_density(u) * log_by_mass[:, None]
        by_r = np.sum(by_u * u_by_r, axis=1)
    else:  # Pearson: phi(u) / s
        log_of_a = -(u[:, 0] ** 2) / 2 - np.log(s)
        by_u = -u
        by_r = np.sum(by_u * u_by_r, axis=1) + r / s**2

    log_of_b = -(b[:, 0] ** 2) / 2
    by_b = -b - r / s * by_u.sum(axis=1, keepdims=True)
    return PairLikelihood(log_of_b + log_of_a, by_r, by_u / s, by_b)


def _logarithm(mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm and its derivative. Below the smallest mass, the logarithm is held constant."""
    floored = np.maximum(mass, _SMALLEST_MASS)
    return np.log(floored), (mass > _SMALLEST_MASS) / floored


def _bivariate_cdf(h: np.ndarray, k: np.ndarray, r: float) -> np.ndarray:
    """P(X <= h, Y <= k) for standard normal X and Y with correlation r, by Owen's (1956) T function."""
    # The formula divides by h and k, and is continuous at zero.
    h = np.where(np.abs(h) < 1e-12, 1e-12, h)
    k = np.where(np.abs(k) < 1e-12, 1e-12, k)
    s = np.sqrt(1 - r**2)
    owen = special.owens_t(h, (k / h - r) / s) + special.owens_t(k, (h / k - r) / s)
    opposite_signs = h * k < 0
    return (special.ndtr(h) + special.ndtr(k) - opposite_signs) / 2 - owen
