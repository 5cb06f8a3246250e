"""Make a report's sections. With a second core, the slowest is made in another process, through joblib."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from analysis.report.analyses import Run, make_section
from analysis.report.document import Section

Made = dict[str, Section | str]  # by analysis: its section, or the reason that it has none

_APART = "impact"  # its trees and their libraries take about as long as everything else
_IDLE_SECONDS = 3  # after which the process ends, as it does if this one is killed


def _make_apart(pickled_run: bytes) -> Section | str:
    return make_section(pickle.loads(pickled_run), _APART)


@contextmanager
def _begun_apart(run: Run) -> Iterator[Iterator[Section | str]]:
    from joblib import Parallel, delayed, parallel_config

    run.turning()  # both processes need it, so it is found first
    # joblib would pickle in a thread of its own, while this one goes on to fill the run's caches.
    task = delayed(_make_apart)(pickle.dumps(run))
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=_IDLE_SECONDS):
        results = Parallel(n_jobs=2, return_as="generator")([task])
    with closing(results):
        yield results


def make_sections(run: Run, begin: Callable[[str], None]) -> Made:
    """`begin` is told the name of each analysis in turn."""

    def make(name: str) -> Section | str:
        begin(name)
        return make_section(run, name)

    if run.jobs == 1 or _APART not in run.names or len(run.names) == 1:
        return {name: make(name) for name in run.names}
    with _begun_apart(run) as apart:
        made = {name: make(name) for name in run.names if name != _APART}
        begin(_APART)
        (made[_APART],) = apart
    return {name: made[name] for name in run.names}
