"""A report is replaced whole or not at all, and no other file is harmed."""

import errno
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from helpers import contents

from analysis import InputError
from analysis.report.folder import publish

OLD = {"tables/a.csv": b"old a", "tables/gone.csv": b"gone", "figures/f.png": b"same", "report.html": b"old page"}
NEW = {"tables/a.csv": b"new a", "tables/b.csv": b"new b", "figures/f.png": b"same", "report.html": b"new page"}
MINE = {"notes.txt": b"mine", "tables/mine.csv": b"mine too"}


def visible(folder):
    return {Path(name).as_posix(): content for name, content in contents(folder).items() if not name.startswith(".")}


def prepared(folder):
    publish(folder, OLD, "old")
    for name, content in MINE.items():
        (folder / name).write_bytes(content)
    return folder


def test_stale_files_go_and_the_users_stay(tmp_path):
    publish(prepared(tmp_path), NEW, "new")
    assert visible(tmp_path) == NEW | MINE


def test_another_format_of_the_same_results_stays_until_they_change(tmp_path):
    publish(prepared(tmp_path), {"report.docx": b"word"}, "old")
    assert visible(tmp_path) == OLD | MINE | {"report.docx": b"word"}
    publish(tmp_path, NEW, "new")
    assert visible(tmp_path) == NEW | MINE


def test_an_edited_file_is_kept(tmp_path):
    prepared(tmp_path)
    for name in ("report.html", "tables/gone.csv"):
        (tmp_path / name).write_bytes(b"edited")
    assert publish(tmp_path, NEW, "new") == ["report.html had been edited, and is kept as report.edited-1.html."]
    assert visible(tmp_path) == NEW | MINE | {"report.edited-1.html": b"edited", "tables/gone.csv": b"edited"}


def test_a_file_that_we_did_not_write_is_never_replaced(tmp_path):
    (tmp_path / "report.html").write_bytes(b"mine")
    with pytest.raises(InputError, match="not written by recstudy"):
        publish(tmp_path, NEW, "new")
    assert visible(tmp_path) == {"report.html": b"mine"}


@pytest.mark.parametrize("method", ["write_bytes", "write_text", "replace", "mkdir"])
def test_a_failure_at_any_step_leaves_one_whole_report(tmp_path, monkeypatch, method):
    real = getattr(Path, method)
    for step in count():
        folder = prepared(tmp_path / str(step))
        calls = count()

        def failing(*args, calls=calls, step=step, **keys):
            if next(calls) == step:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*args, **keys)

        with monkeypatch.context() as patch:
            patch.setattr(Path, method, failing)
            try:
                publish(folder, NEW, "new")
                assert visible(folder) == NEW | MINE
                break
            except InputError as error:
                assert "No space left" in str(error)
        assert visible(folder) == OLD | MINE
        assert publish(folder, NEW, "new") == []
        assert visible(folder) == NEW | MINE
    assert step > 0


def test_two_runs_on_one_folder_take_turns(tmp_path):
    prepared(tmp_path)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda n: publish(tmp_path, (OLD, NEW)[n % 2], str(n)), range(20)))
    assert visible(tmp_path) in (OLD | MINE, NEW | MINE)
