"""Write single files whole or not at all, and never over anything that recstudy did not write."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from analysis.errors import InputError
from analysis.report.folder import STATE, checksum


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Close it, or choose another place.") from None


def save_bytes(content: bytes, path: Path) -> None:
    """A file that is replaced keeps its permissions, and a link still leads to it."""
    with _explained(path):
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".recstudy-", dir=target.parent) as stage:
            new = Path(stage, "new")
            new.write_bytes(content)
            if target.exists():
                shutil.copymode(target, new)
            new.replace(target)


def _record(path: Path, suffix: str) -> Path:
    """A file in the hidden folder beside `path`."""
    target = path.resolve()
    return target.parent / STATE / f"{target.name}.{suffix}"


@contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    """Commands that read a file and then replace it take turns, so that neither undoes the other's change."""
    lock = FileLock(_record(path, "lock"))
    with _explained(path):
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def save_over_own(content: bytes, path: Path) -> None:
    """Replace a file only if it is still as an earlier call left it. Its checksum is kept for that purpose."""
    record = _record(path, "sha256")
    digest = checksum(content)
    with _explained(path):
        ours = {digest, record.read_text("ascii", "replace") if record.exists() else ""}
        if path.exists() and checksum(path.read_bytes()) not in ours:
            raise InputError(
                f"{path} was not saved by this command, or has been edited. Move it, or name another file."
            )
    save_bytes(content, path)
    save_bytes(digest.encode(), record)


def save_folder(files: Mapping[str, bytes], folder: Path) -> None:
    """Add files to a folder that has none of them: people may already have been sent what those hold."""
    if present := [name for name in files if (folder / name).exists()]:
        raise InputError(f"{folder / present[0]} exists, and may be in use. Name another folder.")
    with ExitStack() as undo:
        for name, content in files.items():
            save_bytes(content, folder / name)
            undo.callback((folder / name).unlink)
        undo.pop_all()
