"""The ordered probit model where an answer lies far out in a tail."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from analysis.stats.estimators.probit import fit_probit, normal_mass


def test_the_upper_tail_keeps_its_mass():
    # pnorm(9, lower.tail = FALSE) in R.
    assert normal_mass(np.array(9.0), np.array(np.inf)) == pytest.approx(1.128588e-19, rel=1e-6, abs=0)


@pytest.mark.parametrize("reversed_scale", [False, True])
@pytest.mark.parametrize("people", [1000, 20_000])
def test_a_far_outlier_is_fitted_on_either_side_of_the_scale(people, reversed_scale):
    rng = np.random.default_rng(0)
    x = stats.norm.ppf((np.arange(people) + 0.5) / people)
    agrees = x + rng.normal(size=people) > 0
    x[0] = -14
    agrees[0] = True
    answer = agrees ^ reversed_scale

    def loss(parameters):
        """The binary probit, in logarithms that no tail can round away."""
        threshold, slope = parameters
        return -special.log_ndtr(np.where(answer, 1, -1) * (slope * x - threshold)).mean()

    expected = optimize.minimize(loss, [0, 0], tol=1e-8).x

    assert fit_probit(x[:, None], answer.astype(int)).parameters == pytest.approx(expected, abs=1e-5)
