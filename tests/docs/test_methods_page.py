"""The formulas of docs/methods.md, written out as they are printed, give the product's results."""

import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from scipy import linalg, stats

import analysis


@pytest.fixture(scope="module")
def answers():
    """Simulated ratings by 20 people, each of whom rated one to three conditions."""
    return frame(people=20).drop(columns="position", errors="ignore").sample(frac=0.8, random_state=0)


@pytest.fixture(scope="module")
def compared(answers):
    return analysis.contrasts(study_of(answers, measures=["trust"]))


def rows_of_people(answers):
    return list(answers.reset_index().groupby("participant").indices.values())


def dummies(answers):
    return pd.get_dummies(answers["condition"]).to_numpy(float)


class CR2:
    """The sections "Robust errors" and "The tests"."""

    def __init__(self, answers, icc):
        self.people = rows_of_people(answers)
        columns = np.column_stack([dummies(answers), answers["trust"]])
        for g in self.people:
            theta = 1 - 1 / np.sqrt(1 + len(g) * icc / (1 - icc))
            columns[g] -= theta * columns[g].mean(axis=0)
        self.x = columns[:, :-1]
        self.m = np.linalg.inv(self.x.T @ self.x)
        self.b = self.m @ self.x.T @ columns[:, -1]
        self.p = np.eye(len(answers)) - self.x @ self.m @ self.x.T
        self.a = [linalg.fractional_matrix_power(self.p[np.ix_(g, g)], -0.5) for g in self.people]
        e = columns[:, -1] - self.x @ self.b
        scores = np.array([self.x[g].T @ a @ e[g] for g, a in zip(self.people, self.a, strict=True)])
        self.v = self.m @ scores.T @ scores @ self.m

    def t_matrices(self, contrasts):
        """T[g, h]. For one contrast these are the numbers w_g' P_gh w_h."""
        weights = [(g, a @ self.x[g] @ self.m @ contrasts.T) for g, a in zip(self.people, self.a, strict=True)]
        return np.array([[w_g.T @ self.p[np.ix_(g, h)] @ w_h for h, w_h in weights] for g, w_g in weights])


@pytest.fixture(scope="module")
def cr2(answers, compared):
    return CR2(answers, compared.omnibus["icc"].item())


A_LESS_B = np.array([1.0, -1, 0])


def test_the_robust_error(cr2, compared):
    assert compared.table["se"][0] == pytest.approx(np.sqrt(A_LESS_B @ cr2.v @ A_LESS_B))


def test_the_degrees_of_freedom(cr2, compared):
    t = cr2.t_matrices(A_LESS_B)
    assert compared.table["df"][0] == pytest.approx(np.trace(t) ** 2 / np.sum(t**2))


def test_the_joint_test(cr2, compared):
    q = 2
    c = np.array([[1.0, -1, 0], [1, 0, -1]])
    c = linalg.fractional_matrix_power(c @ cr2.m @ c.T, -0.5) @ c
    t = cr2.t_matrices(c)
    eta = q * (q + 1) / (np.sum(np.einsum("ghii->gh", t) ** 2) + np.einsum("ghij,ghji->", t, t))
    wald = c @ cr2.b @ np.linalg.solve(c @ cr2.v @ c.T, c @ cr2.b)
    assert compared.omnibus["f"].item() == pytest.approx((eta - q + 1) / (eta * q) * wald)


def test_the_interval_of_an_adjusted_correlation(answers):
    ranks = answers[["trust", "novelty"]].rank().to_numpy()
    x = dummies(answers)
    residuals = ranks - x @ np.linalg.lstsq(x, ranks)[0]
    lengths = np.linalg.norm(residuals, axis=0)
    a, b = (residuals / lengths).T
    r = a @ b
    z = a * b - r / 2 * (a**2 + b**2)
    for rank, pull, length in zip(ranks.T, (b - r * a, a - r * b), lengths, strict=True):
        higher = (np.sign(rank[None, :] - rank[:, None]) + 1) / 2
        z = z + higher @ pull / length
    people = rows_of_people(answers)
    sums = [np.sum(z[g] - z.mean()) / np.sqrt(1 - np.sum(a[g] ** 2 + b[g] ** 2) / 2) for g in people]
    m = len(answers) - 1
    k = 2
    variance = len(people) * np.var(sums, ddof=1) / (1 - r**2) ** 2 * m / (m - k)
    low = np.tanh(np.arctanh(r) - stats.t.ppf(0.975, min(len(people), m - k) - 1) * np.sqrt(variance))

    table = analysis.correlations(study_of(answers, measures=["trust", "novelty"])).table
    assert table.query("kind == 'adjusted'")["ci_low"].item() == pytest.approx(low)


def test_the_interval_of_alpha(answers):
    names = ["trust", "novelty", "satisfaction"]
    # A second, nearly equal row for each rating puts the design effect well above 1.
    repeated = pd.concat([answers, answers.assign(trust=answers["novelty"])])
    items = (repeated[names] - repeated[names].mean()).to_numpy()
    n, k = items.shape
    s = np.cov(items.T)
    alpha = k / (k - 1) * (1 - np.trace(s) / s.sum())
    a = np.sum(items**2, axis=1)
    b = np.sum(items, axis=1) ** 2
    z = a * b.mean() - b * a.mean()
    sums = np.array([z[g].sum() for g in rows_of_people(repeated)])
    people = len(sums)
    design_effect = (people / (people - 1) * sums @ sums) / (n / (n - 1) * z @ z)
    df = np.clip(n / design_effect, people, n) - 1
    low = 1 - (1 - alpha) * stats.f.ppf(0.975, df, df * (k - 1))

    table = analysis.reliability(study_of(repeated, measures={"liking": names})).table
    assert table["alpha_low"].item() == pytest.approx(low)
