"""Replace a report in its folder, whole or not at all, and harm no other file there.

A manifest lists what earlier runs wrote, with checksums. Everything is first written beside the report and
then renamed into place, so a full disk or an interruption leaves the earlier report as it was.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from analysis.errors import InputError
from analysis.readers.paths import relative

STATE = ".recstudy"  # holds the manifest, the lock and the stage
_MANIFEST = Path(STATE, "manifest.json")
_OURS = re.compile(r"((tables|figures)/)?[\w-]+\.\w+")  # a manifest can name nothing outside the folder


@dataclass(frozen=True)
class Manifest:
    """What the runs so far have written to a folder."""

    results: str = ""  # a checksum of the report's contents, whatever its format
    files: dict[str, list[str]] = field(default_factory=dict)  # each one's checksums: two while a run is under way
    study: list[str] = field(default_factory=list)  # the marks that `study_marks` gives


@dataclass(frozen=True)
class _Changes:
    """What a run must do to a folder. A file goes by its path from there."""

    checksums: dict[str, str]  # of this run's files
    present: set[str]  # the files of this run or an earlier one that the folder has
    to_write: list[str]  # this run's files that are absent or differ, with the report last
    set_aside: dict[str, Path]  # those of them that the user has edited, each with its new place
    stale: list[str]  # an earlier run's files that no longer belong


class _Move(NamedTuple):
    source: Path
    target: Path


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    """Turn the system's error into one that says what to do."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The report cannot be written to {folder}: {error.strerror or error}. Make room, close its files in "
            "other programs, or name another folder with `out`. Any earlier report is as it was."
        ) from None


def _read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest. An absent or damaged one lists nothing, so every file counts as the user's."""
    try:
        stored = json.loads((folder / _MANIFEST).read_bytes())
        files = {name: sums for name, sums in stored["files"].items() if _OURS.fullmatch(name)}
        marks = [str(mark) for mark in stored.get("study", [])]
        return Manifest(stored["results"], files, marks)
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return Manifest()


def check_inputs(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse if an input is a file of the folder's earlier report, which the new one would replace or remove."""
    ours = {(folder / name).resolve() for name in _read_manifest(folder).files}
    for path in inputs:
        if path.resolve() in ours:
            raise InputError(
                f"{path} is an input, and part of the report that this run would replace. Name another folder with "
                "`out`, or use a copy of the file."
            )


def study_marks(folder: Path, files: Sequence[Path], checksums: Sequence[str]) -> list[str]:
    """Give what a study is known by: where its files lie from the report's folder, and what they hold.

    Two runs that share a mark are of one study. So it may get more responses, or be moved, or be renamed.
    The places are hashed, since the folder may be shared.
    """
    places = [checksum(os.fsencode(relative(file, folder))) for file in files]
    return [*places, *checksums]


def check_same_study(folder: Path, marks: Sequence[str]) -> None:
    """Refuse if the folder holds the report of a study that has none of these marks."""
    with _explained(folder):
        earlier = _read_manifest(folder).study
        is_another_study = bool(earlier) and set(earlier).isdisjoint(marks)
        if is_another_study and any(folder.glob("report.*")):
            raise InputError(f"{folder} holds the report of another study. Name a folder for this one with `out`.")


def publish(folder: Path, files: Mapping[str, bytes], results: str, marks: Sequence[str] = ()) -> list[str]:
    """Write the files, of which the report comes last, and say which edited ones were set aside.

    Files of an earlier run go, unless it had the same `results`: a report in Word may stand beside its HTML.
    """
    stage = folder / STATE / "stage"
    with _explained(folder):
        stage.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(stage.parent / "lock"):
            shutil.rmtree(stage, ignore_errors=True)  # what a killed run left
            stage.mkdir()
            try:
                return _replace(folder, stage, files, Manifest(results, study=list(marks)))
            finally:
                shutil.rmtree(stage, ignore_errors=True)


def _replace(folder: Path, stage: Path, files: Mapping[str, bytes], run: Manifest) -> list[str]:
    """Do all that can fill the disk first, so that only renaming is left when the earlier report is touched."""
    earlier = _read_manifest(folder)
    changes = _find_changes(folder, files, earlier, same_results=run.results == earlier.results)
    moves = _stage_files(folder, stage, files, changes)
    manifest_after = _write_manifest(stage / "after", replace(run, files=_files_after(earlier, changes)))
    manifest_during = _write_manifest(stage / "during", Manifest("", _files_during(earlier, changes), earlier.study))

    manifest_during.replace(folder / _MANIFEST)
    _move_all(moves)
    with suppress(OSError):  # the report is in place, and the manifest that stands knows its files
        manifest_after.replace(folder / _MANIFEST)
    return [f"{name} had been edited, and is kept as {path.name}." for name, path in changes.set_aside.items()]


def _find_changes(folder: Path, files: Mapping[str, bytes], earlier: Manifest, same_results: bool) -> _Changes:
    """Compare this run's files with those in the folder, and refuse to replace one that is not ours."""
    checksums = {name: checksum(content) for name, content in files.items()}
    on_disk = {}
    for name in {*earlier.files, *files}:
        if (folder / name).exists():
            on_disk[name] = checksum((folder / name).read_bytes())
    to_write = [name for name in files if on_disk.get(name) != checksums[name]]
    to_replace = [name for name in to_write if name in on_disk]
    for name in to_replace:
        if name not in earlier.files:
            raise InputError(
                f"{folder / name} was not written by recstudy, and the report would replace it. Move it, or name "
                "another folder with `out`."
            )
    unedited = [name for name, ours in earlier.files.items() if on_disk.get(name) in ours]
    set_aside = {name: _free_name(folder / name) for name in to_replace if name not in unedited}
    stale = [] if same_results else [name for name in unedited if name not in files]
    return _Changes(checksums, set(on_disk), to_write, set_aside, stale)


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _stage_files(folder: Path, stage: Path, files: Mapping[str, bytes], changes: _Changes) -> list[_Move]:
    """Write the new files to the stage, and list the renames that put them in place and the old ones away."""
    moves = [_Move(folder / name, stage / f"stale-{number}") for number, name in enumerate(changes.stale)]
    for number, name in enumerate(changes.to_write):
        place = folder / name
        staged = stage / f"new-{number}"
        place.parent.mkdir(exist_ok=True)
        staged.write_bytes(files[name])
        # The report itself comes last and is swapped in one step, so that it is never absent.
        is_last = name == changes.to_write[-1]
        if name in changes.set_aside:
            moves.append(_Move(place, changes.set_aside[name]))
        elif name in changes.present and not is_last:
            moves.append(_Move(place, stage / f"old-{number}"))
        moves.append(_Move(staged, place))
    return moves


def _files_during(earlier: Manifest, changes: _Changes) -> dict[str, list[str]]:
    """List both versions of each file. If this run is killed among the renames, the next one still knows its own."""
    files = dict(earlier.files)
    for name in changes.to_write:
        files[name] = [*files.get(name, []), changes.checksums[name]]
    return files


def _files_after(earlier: Manifest, changes: _Changes) -> dict[str, list[str]]:
    """List this run's files, and the earlier ones that stay."""
    staying = changes.present.difference(changes.stale)
    files = {name: checksums for name, checksums in earlier.files.items() if name in staying}
    for name, digest in changes.checksums.items():
        files[name] = [digest]
    return files


def _write_manifest(path: Path, manifest: Manifest) -> Path:
    path.write_text(json.dumps(asdict(manifest), indent=1))
    return path


def _move_all(moves: Sequence[_Move]) -> None:
    """Make every move, or else undo those that were made."""
    begun = []
    try:
        for move in moves:
            begun.append(move)
            move.source.replace(move.target)
    except BaseException:  # an interruption too
        for move in reversed(begun):
            with suppress(OSError):
                if not move.source.exists():
                    move.target.replace(move.source)
        raise
