"""A table inside a zip or gzip file, as Qualtrics downloads it."""

import gzip
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from analysis.errors import InputError, listing
from analysis.readers import limits

SUFFIXES = (".zip", ".gz")
_BLOCK = 1 << 22


def _only_table(archive: zipfile.ZipFile, source: str, suffixes: Collection[str]) -> str:
    """macOS adds a hidden twin of each file. Plain text counts only if there is no other table."""
    members = [PurePosixPath(name) for name in archive.namelist() if not name.endswith("/")]
    tables = [member for member in members if member.suffix.lower() in suffixes and not member.name.startswith(".")]
    tables = [table for table in tables if table.suffix.lower() != ".txt"] or tables
    if len(tables) != 1:
        found = f"several tables ({listing(map(str, tables))})" if tables else "no table"
        raise InputError(f"{source} holds {found}. Unpack it, and name the file that you mean.")
    return str(tables[0])


def _copy(packed: IO[bytes] | gzip.GzipFile, target: Path, source: str) -> None:
    with target.open("wb") as file:
        while block := packed.read(_BLOCK):
            file.write(block)
            if file.tell() > limits.UNPACKED_BYTES:
                raise InputError(f"{source} unpacks to more than the limit of 2 GB. Unpack it yourself.")


@contextmanager
def unpacked(path: Path, suffixes: Collection[str]) -> Iterator[Path]:
    """A temporary copy of the archive's one table. `suffixes` say what counts as a table."""
    with TemporaryDirectory() as folder:
        try:
            with ExitStack() as opened:
                packed: IO[bytes] | gzip.GzipFile
                if path.suffix.lower() == ".gz":
                    name = path.stem
                    packed = opened.enter_context(gzip.open(path))
                else:
                    archive = opened.enter_context(zipfile.ZipFile(path))
                    name = _only_table(archive, path.name, suffixes)
                    packed = opened.enter_context(archive.open(name))
                # The copy is named after the archive, so that no name inside it decides where it is written.
                target = Path(folder, path.stem).with_suffix(PurePosixPath(name).suffix)
                _copy(packed, target, path.name)
        # zipfile raises RuntimeError for a password, and NotImplementedError, a kind of it, for an unknown method.
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError):
            raise InputError(
                f"{path.name} cannot be unpacked: it is damaged, or has a password. Download it again, or unpack it "
                "yourself."
            ) from None
        yield target
