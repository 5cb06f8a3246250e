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

from filelock import FileLock

from analysis.errors import InputError
from analysis.readers.paths import relative

STATE = ".recstudy"  # holds the manifest, the lock and the stage
_OURS = re.compile(r"((tables|figures)/)?[\w-]+\.\w+")  # a manifest can name nothing outside the folder


@dataclass(frozen=True)
class Manifest:
    results: str = ""  # a checksum of the report's contents, whatever its format
    files: dict[str, list[str]] = field(default_factory=dict)  # each one's checksums: two while a run is under way
    study: list[str] = field(default_factory=list)  # its marks


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The report cannot be written to {folder}: {error.strerror or error}. Make room, close its files in "
            "other programs, or name another folder with `out`. Any earlier report is as it was."
        ) from None


def _read_manifest(folder: Path) -> Manifest:
    try:
        stored = json.loads((folder / STATE / "manifest.json").read_bytes())
        files = {name: sums for name, sums in stored["files"].items() if _OURS.fullmatch(name)}
        return Manifest(stored["results"], files, list(map(str, stored.get("study", []))))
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
    """What a study is known by: where its files lie from the report's folder, and what they hold.

    Two runs that share a mark are of one study. So it may get more responses, or be moved, or be renamed.
    The places are hashed, since the folder may be shared.
    """
    places = [checksum(os.fsencode(relative(file, folder))) for file in files]
    return [*places, *checksums]


def check_same_study(folder: Path, marks: Sequence[str]) -> None:
    with _explained(folder):
        earlier = _read_manifest(folder).study
        if earlier and set(earlier).isdisjoint(marks) and any(folder.glob("report.*")):
            raise InputError(f"{folder} holds the report of another study. Name a folder for this one with `out`.")


def _staged(stage: Path, name: str, manifest: Manifest) -> Path:
    (stage / name).write_text(json.dumps(asdict(manifest), indent=1))
    return stage / name


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def publish(folder: Path, files: Mapping[str, bytes], results: str, marks: Sequence[str] = ()) -> list[str]:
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
                return _replace(folder, stage, files, Manifest(results, study=list(marks)))
            finally:
                shutil.rmtree(stage, ignore_errors=True)


def _replace(folder: Path, stage: Path, files: Mapping[str, bytes], run: Manifest) -> list[str]:
    earlier = _read_manifest(folder)
    known = earlier.files
    new = {name: checksum(content) for name, content in files.items()}
    present = {name: checksum((folder / name).read_bytes()) for name in [*known, *new] if (folder / name).exists()}
    changed = [name for name in new if present.get(name) != new[name]]
    foreign = [name for name in changed if name in present and name not in known]
    if foreign:
        raise InputError(
            f"{folder / foreign[0]} was not written by recstudy, and the report would replace it. Move it, or name "
            "another folder with `out`."
        )
    untouched = [name for name in known if present.get(name) in known[name]]
    edited = {name: _free_name(folder / name) for name in changed if name in present and name not in untouched}
    stale = [name for name in untouched if name not in new and run.results != earlier.results]

    moves = [(folder / name, stage / f"stale-{number}") for number, name in enumerate(stale)]
    for number, name in enumerate(changed):
        (folder / name).parent.mkdir(exist_ok=True)
        (stage / f"new-{number}").write_bytes(files[name])
        # The report itself comes last and is swapped in one step, so that it is never absent.
        if name in edited or (name in present and name != changed[-1]):
            moves.append((folder / name, edited.get(name, stage / f"old-{number}")))
        moves.append((stage / f"new-{number}", folder / name))

    kept = {name: known[name] for name in present if name in known and name not in stale}
    after = _staged(stage, "after", replace(run, files=kept | {name: [digest] for name, digest in new.items()}))
    # If this run is killed among the renames, the next one still knows every file as its own.
    either = known | {name: [*known.get(name, []), new[name]] for name in changed}
    _staged(stage, "during", Manifest("", either, earlier.study)).replace(stage.parent / "manifest.json")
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
