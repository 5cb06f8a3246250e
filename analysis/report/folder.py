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
from itertools import count
from pathlib import Path

from filelock import FileLock

from analysis.errors import InputError
from analysis.readers.paths import relative

STATE = ".recstudy"  # holds the manifest, the lock and the stage
_MARKS = "study"
_OURS = re.compile(r"((tables|figures)/)?[\w-]+\.\w+")  # a manifest can name nothing outside the folder

Manifest = dict[str, list[str]]  # each file's possible checksums: two while a run is under way


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The report cannot be written to {folder}: {error.strerror or error}. Make room, close its files in "
            "other programs, or name another folder with --out. Any earlier report is as it was."
        ) from None


def _read_manifest(folder: Path) -> tuple[str, Manifest]:
    try:
        stored = json.loads((folder / STATE / "manifest.json").read_bytes())
        return stored["results"], {name: sums for name, sums in stored["files"].items() if _OURS.fullmatch(name)}
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return "", {}


def check_inputs(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse if an input is a file of the folder's earlier report, which the new one would replace or remove."""
    ours = {(folder / name).resolve() for name in _read_manifest(folder)[1]}
    for path in inputs:
        if path.resolve() in ours:
            raise InputError(
                f"{path} is an input, and part of the report that this run would replace. Name another folder with "
                "--out, or use a copy of the file."
            )


def study_marks(folder: Path, files: Sequence[Path], checksums: Sequence[str]) -> list[str]:
    """What a study is known by: where its files lie from the report's folder, and what they hold.

    Two runs that share a mark are of one study. So it may get more responses, or be moved, or be renamed.
    The places are hashed, since the folder may be shared.
    """
    places = [_checksum(os.fsencode(relative(file, folder))) for file in files]
    return [*places, *checksums]


def check_same_study(folder: Path, marks: Sequence[str]) -> None:
    with _explained(folder):
        record = folder / STATE / _MARKS
        earlier = record.read_text("ascii", "replace").split() if record.exists() else []
        if earlier and set(earlier).isdisjoint(marks) and any(folder.glob("report.*")):
            raise InputError(f"{folder} holds the report of another study. Name a folder for this one with --out.")


def mark_study(folder: Path, marks: Sequence[str]) -> None:
    with suppress(OSError):  # the report is in place by now
        (folder / STATE / _MARKS).write_text("\n".join(marks))


def _write_manifest(folder: Path, results: str, files: Manifest, name: str = "manifest.json") -> Path:
    path = folder / STATE / "stage" / name
    path.write_text(json.dumps({"results": results, "files": files}, indent=1))
    return path


def _free_name(path: Path) -> Path:
    return next(kept for n in count(1) if not (kept := path.with_stem(f"{path.stem}.edited-{n}")).exists())


def publish(folder: Path, files: Mapping[str, bytes], results: str) -> list[str]:
    """Write the files, and say which edited ones were set aside.

    Files of an earlier run go, unless it had the same `results`: a report in Word may stand beside its HTML.
    """
    stage = folder / STATE / "stage"
    with _explained(folder):
        stage.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(stage.parent / "lock"):
            shutil.rmtree(stage, ignore_errors=True)  # what a killed run left
            stage.mkdir()
            try:
                return _replace(folder, stage, files, results)
            finally:
                shutil.rmtree(stage, ignore_errors=True)


def _replace(folder: Path, stage: Path, files: Mapping[str, bytes], results: str) -> list[str]:
    earlier, known = _read_manifest(folder)
    new = {name: _checksum(content) for name, content in files.items()}
    present = {name: _checksum((folder / name).read_bytes()) for name in known | new if (folder / name).exists()}
    changed = [name for name in new if present.get(name) != new[name]]
    if foreign := [name for name in changed if name in present and name not in known]:
        raise InputError(
            f"{folder / foreign[0]} was not written by recstudy, and the report would replace it. Move it, or name "
            "another folder with --out."
        )
    untouched = [name for name in known if present.get(name) in known[name]]
    edited = {name: _free_name(folder / name) for name in changed if name in present and name not in untouched}
    stale = [name for name in untouched if name not in new and results != earlier]
    for i, name in enumerate(changed):
        (folder / name).parent.mkdir(exist_ok=True)
        (stage / f"new-{i}").write_bytes(files[name])
    kept = {name: known[name] for name in present if name in known and name not in stale}
    after = _write_manifest(folder, results, kept | {name: [digest] for name, digest in new.items()}, "after")
    # If this run is killed among the renames, the next one still knows every file as its own.
    during = known | {name: [*known.get(name, []), new[name]] for name in changed}
    _write_manifest(folder, "", during).replace(stage.parent / "manifest.json")
    moves = [(folder / name, stage / f"stale-{i}") for i, name in enumerate(stale)]
    for i, name in enumerate(changed):
        if name in present:
            aside = edited.get(name, stage / f"old-{i}")
            # The report itself comes last and is swapped in one step, so that it is never absent.
            moves += [(folder / name, aside)] if name in edited or name != changed[-1] else []
        moves.append((stage / f"new-{i}", folder / name))
    _move_all(moves)
    with suppress(OSError):  # the report is in place, and the manifest that stands knows its files
        after.replace(stage.parent / "manifest.json")
    return [f"{name} had been edited, and is kept as {path.name}." for name, path in edited.items()]


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            done.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(done):
            with suppress(OSError):
                if not source.exists():
                    target.replace(source)
        raise
