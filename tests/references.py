"""Other libraries' implementations, where many tests take their expected values from one."""

from unittest.mock import patch

from statsmodels.stats.multitest import multipletests


def statsmodels_holm(p):
    # statsmodels ends each correction with a full garbage collection, which takes far longer than most tests.
    with patch("gc.collect"):
        return multipletests(p, method="holm")[1]
