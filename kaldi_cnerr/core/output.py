"""Outputs that appear whole or not at all."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.protection import claim_output, expect_output
from kaldi_cnerr.core.text import is_specifier

_REDIRECTION = re.compile(r"""(?<![\d>])>\s*["']?([^\s"'|;&<>()]+)""")


@dataclass
class _Pending:
    drafts: list[tuple[Path, Path]] = field(default_factory=list)
    """Each finished draft, and the file that it is to become."""
    directories: list[Path] = field(default_factory=list)
    """Those made for the drafts, parents first."""

    def make_parents(self, path: Path) -> None:
        self.directories += [parent for parent in reversed(path.parents) if not parent.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)

    def put_in_place(self) -> None:
        for draft, path in self.drafts:
            with _explained(path):
                draft.replace(path)
        self.drafts.clear()

    def discard(self) -> None:
        for draft, _ in self.drafts:
            draft.unlink(missing_ok=True)
        for directory in reversed(self.directories):
            with suppress(OSError):  # Another job may have written into it.
                directory.rmdir()


_pending: ContextVar[_Pending | None] = ContextVar("pending", default=None)


@contextmanager
def together() -> Iterator[_Pending]:
    """The files written inside appear at the end of the outermost such block, or none does."""
    if outer := _pending.get():
        yield outer
        return
    pending = _Pending()
    token = _pending.set(pending)
    try:
        yield pending
        pending.put_in_place()
    except BaseException:
        pending.discard()
        raise
    finally:
        _pending.reset(token)


@contextmanager
def open_output(name: str | Path) -> Iterator[BinaryIO]:
    """Write a file, or standard output for `-`. If anything fails, an earlier file is untouched."""
    if isinstance(name, str) and (is_specifier(name) or name.startswith("|")):
        raise InputError(
            name, "is a kind of wspecifier that cannot be used here", "Give a file name"
        )
    if name == "-":
        check_standard_output()
    claim_output("/dev/stdout" if name == "-" else name)
    output = _spooled(name) if is_stream(name) else _staged(Path(os.path.realpath(name)))
    with _explained(name), output as stream:
        yield stream


def open_kaldi_output(name: str) -> AbstractContextManager[BinaryIO]:
    """A name inside a wspecifier, where a leading `|` marks a command."""
    return _piped(name[1:].strip()) if name.startswith("|") else open_output(name)


def check_standard_output() -> None:
    if sys.__stdout__ is None:
        raise InputError("standard output", "is closed", "Redirect it to a file")


@contextmanager
def open_directory(name: str | Path) -> Iterator[Path]:
    """Fill a new directory, which then takes the place of any that has its name."""
    import tempfile

    expect_output(name, is_directory=True)
    path = Path(os.path.realpath(name))
    with _explained(name), together() as pending:
        pending.make_parents(path)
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
    is_command = isinstance(name, str) and name.startswith("|")
    return name == "-" or is_command or is_descriptor or (path.exists() and not path.is_file())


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
def _piped(command: str) -> Iterator[BinaryIO]:
    """The command is run only once there is a whole output to give it."""
    import subprocess
    import tempfile

    for target in _REDIRECTION.findall(command):
        expect_output(target)
    name = f"'| {command}'"
    with _explained(name), tempfile.TemporaryFile() as spool:
        yield spool
        spool.seek(0)
        status = subprocess.run(["bash", "-o", "pipefail", "-c", command], stdin=spool).returncode
    if status:
        raise InputError(
            name, f"the command failed with status {status}", "Run it alone to see why"
        )


@contextmanager
def _staged(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{path.name[:200]}.{os.urandom(6).hex()}.part")
    with together() as pending:
        pending.make_parents(path)
        try:
            with draft.open("xb") as stream:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                yield stream
            pending.drafts.append((draft, path))
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
