"""Make a report's sections. With a second core, the slowest is made in another process."""

import pickle
from collections.abc import Callable

import pyarrow as pa

from analysis.parallel import using_cores
from analysis.report.analyses import Run, make_section
from analysis.report.document import Section
from analysis.report.second_process import ANALYSIS as APART
from analysis.report.second_process import second_process
from analysis.stats.analyses.contrasts import contrasts

Made = dict[str, Section | str]  # by analysis: its section, or the reason that it has none


def _make_apart(pickled_run: bytes) -> Section | str:
    run = pickle.loads(pickled_run)
    with using_cores(run.jobs):
        return make_section(run, APART)


def make_sections(run: Run, begin: Callable[[str], None]) -> Made:
    """`begin` is told the name of each analysis in turn."""

    def make(name: str) -> Section | str:
        begin(name)
        return make_section(run, name)

    if run.jobs == 1 or APART not in run.names or len(run.names) == 1:
        return {name: make(name) for name in run.names}
    with second_process() as executor:
        # Both processes need these two, so they are found first.
        run.turning()
        if "contrasts" in run.names:
            run.optional(contrasts)
        # The executor would pickle in a thread of its own, while this one goes on to fill the run's caches.
        apart = executor.submit(_make_apart, pickle.dumps(run))
        made = {}
        for name in run.names:
            # The allocator would keep what the last step freed, which is 150 MiB in a large study, while the
            # second process asks the system for more.
            pa.system_memory_pool().release_unused()
            if name != APART:
                with using_cores(run.jobs if apart.done() else run.jobs // 2):  # the other process has more to do
                    made[name] = make(name)
        begin(APART)
        made[APART] = apart.result()
    return {name: made[name] for name in run.names}
