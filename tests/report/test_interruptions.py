"""Whole runs that are killed, or cannot write. The last good report survives, and no file of the user's is touched."""

import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from helpers import contents, frame, run, study_file, write

# It publishes two reports in turn without a pause, so that a kill lands in the writing.
WRITER = """
import sys
from pathlib import Path
from analysis.report.folder import publish
for n in range(10**9):
    page = str(n % 2).encode() * 200_000
    publish(Path(sys.argv[1]), {f"tables/{n % 2}.csv": page, "tables/both.csv": page, "report.html": page}, str(n % 2))
    if n == 0:
        print(flush=True)
"""


def test_a_kill_while_writing_leaves_a_whole_page_and_the_next_run_goes_on(tmp_path):
    mine = write(tmp_path / "notes.txt", "mine")
    for delay in np.random.default_rng(0).uniform(0, 0.02, 12):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline()
            time.sleep(delay)
            writer.kill()
        files = {name: content for name, content in contents(tmp_path).items() if not name.startswith(".")}
        assert files.pop(mine.name) == b"mine"
        assert "report.html" in files
        assert set(files.values()) <= {b"0" * 200_000, b"1" * 200_000}
        assert not any("edited" in name for name in files)


def test_a_killed_run_leaves_no_process_behind(tmp_path):
    command = [sys.executable, "-m", "analysis.report", "--jobs", "2"]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as report:
        report.stderr.readline()
        children = report.children()
        report.kill()
        report.communicate(timeout=30)  # it ends when the last process that shares the pipe does
    assert children
    assert not (tmp_path / "reports").exists()


@pytest.mark.skipif(os.name != "posix", reason="this system cannot cap the size of files")
def test_a_run_that_cannot_write_its_files_says_so_and_changes_nothing(tmp_path):
    import resource

    options = [study_file(tmp_path, frame()), "--only", "descriptives", "--jobs", "1", "--out", tmp_path / "out"]
    assert run("report", *options).status == 0
    before = contents(tmp_path / "out")
    study_file(tmp_path, frame(seed=1))
    done = subprocess.run(
        [sys.executable, "-m", "analysis.report", *options],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert done.returncode == 2, done.stderr
    assert "cannot be written" in done.stderr
    assert contents(tmp_path / "out") == before
