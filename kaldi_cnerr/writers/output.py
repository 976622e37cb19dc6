"""Outputs that appear whole or not at all."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.streams import RSPECIFIER


@contextmanager
def open_output(name: str | Path) -> Iterator[BinaryIO]:
    """Write a file, or standard output for `-`. If anything fails, an earlier file is untouched."""
    if isinstance(name, str) and (RSPECIFIER.fullmatch(name) or name.startswith("|")):
        raise InputError(
            name, "is a kind of wspecifier that cannot be used here", "Give a file name"
        )
    output = _spooled(name) if is_stream(name) else _staged(Path(os.path.realpath(name)))
    with _explained(name), output as stream:
        yield stream


@contextmanager
def open_directory(name: str | Path) -> Iterator[Path]:
    """Fill a new directory, which then takes the place of any that has its name."""
    import tempfile

    path = Path(os.path.realpath(name))
    with _explained(name):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
            (draft := Path(scratch, "new")).mkdir()
            yield draft
            if path.exists():
                path.rename(Path(scratch, "old"))
            draft.rename(path)


@contextmanager
def _explained(name: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as fault:
        remedy = "Check the path, its permissions and the free space"
        raise InputError(name, f"cannot be written: {fault.strerror}", remedy) from None


def is_stream(name: str | Path) -> bool:
    """Such as `-`, /dev/stdout or a named pipe, which must not be replaced by a file."""
    path = Path(name)
    is_descriptor = path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
    return name == "-" or is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def _spooled(name: str | Path) -> Iterator[BinaryIO]:
    import shutil
    import tempfile

    with (
        open(sys.stdout.fileno() if name == "-" else name, "ab", closefd=name != "-") as final,
        tempfile.TemporaryFile() as spool,
    ):
        yield spool
        spool.seek(0)
        shutil.copyfileobj(spool, final)


@contextmanager
def _staged(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:200]}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
