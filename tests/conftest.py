import os

import pytest
from hypothesis import HealthCheck, settings

from analysis.parallel import collect_garbage_rarely

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already run on every core
collect_garbage_rarely()  # as the command line does
pytest.register_assert_rewrite("helpers", "surveys")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("seeded"), derandomize=False, max_examples=5000)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def example():
    import analysis

    return analysis.example_study()


@pytest.fixture(scope="session")
def example_report(example, tmp_path_factory):
    """The folder of the example's whole report, written in this process. Tests only read it."""
    import analysis

    return analysis.write_report(example, tmp_path_factory.mktemp("example"), jobs=1).path.parent
