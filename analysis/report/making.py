"""Make a report's sections. With a second core, the slowest are made in another process."""

import pickle
from collections.abc import Callable

import pyarrow as pa

from analysis.parallel import using_cores
from analysis.report.analyses import Run, make_section
from analysis.report.document import Section
from analysis.report.second_process import ANALYSIS as IMPACT
from analysis.report.second_process import second_process
from analysis.stats.analyses.contrasts import contrasts
from analysis.stats.analyses.impact import impact_targets

Made = dict[str, Section | str]  # by analysis: its section, or the reason that it has none


def _names_apart(run: Run) -> list[str]:
    """The analyses for the second process. The impact factors of a single target leave it time for more."""
    if run.jobs == 1 or IMPACT not in run.names or len(run.names) == 1:
        return []
    if len(impact_targets(run.study)) <= 1 and "correlations" in run.names:
        return [IMPACT, "correlations"]
    return [IMPACT]


def _make_apart(pickled_run: bytes, names: list[str]) -> Made:
    run = pickle.loads(pickled_run)
    with using_cores(run.jobs):
        return {name: make_section(run, name) for name in names}


def make_sections(run: Run, begin: Callable[[str], None]) -> Made:
    """`begin` is told the name of each analysis in turn."""

    def make(name: str) -> Section | str:
        begin(name)
        return make_section(run, name)

    names_apart = _names_apart(run)
    if not names_apart:
        return {name: make(name) for name in run.names}

    with second_process() as executor:
        # Both processes need these two, so they are found first.
        run.turning()
        if "contrasts" in run.names:
            run.optional(contrasts)
        # The executor would pickle in a thread of its own, while this one goes on to fill the run's caches.
        apart = executor.submit(_make_apart, pickle.dumps(run), names_apart)
        made = {}
        for name in run.names:
            # The allocator would keep what the last step freed, which is 150 MiB in a large study, while the
            # second process asks the system for more.
            pa.system_memory_pool().release_unused()
            if name not in names_apart:
                with using_cores(run.jobs if apart.done() else run.jobs // 2):  # the other process has more to do
                    made[name] = make(name)
        for name in names_apart:
            begin(name)
        made |= apart.result()
    return {name: made[name] for name in run.names}
