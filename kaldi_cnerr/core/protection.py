"""Keep a command's outputs off its inputs, and off each other.

Readers say what they read, and writers what they will write. Whichever comes second refuses.
Files are told apart by inode, so no spelling of a path and no link hides one.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from kaldi_cnerr.core.errors import InputError

Inode: TypeAlias = tuple[int, int]


@dataclass
class _Files:
    inputs: set[str] = field(default_factory=set)
    replaced: dict[Inode, str] = field(default_factory=dict)
    """The outputs that exist already. Only these can do harm."""
    written: dict[str, str] = field(default_factory=dict)
    """Each output's name, by its real path."""
    replaces_directory: bool = False


_current: ContextVar[_Files | None] = ContextVar("files", default=None)


@contextmanager
def protecting(inputs: Iterable[str | Path] = ()) -> Iterator[set[str]]:
    """The scope of one command. Yields its inputs' paths, to which reading adds."""
    files = _Files()
    token = _current.set(files)
    try:
        for path in inputs:
            note_input(path)
        yield files.inputs
    finally:
        _current.reset(token)


def note_input(path: str | Path) -> None:
    if (files := _current.get()) is None:
        return
    if not os.path.isabs(path):  # A Python program may change directory before it writes.
        path = os.path.join(os.getcwd(), path)
    if (path := str(path)) not in files.inputs:
        files.inputs.add(path)
        if files.replaced:
            _check(files, path)


def expect_output(name: str | Path, is_directory: bool = False) -> None:
    """Refuse an output that is, or holds, an input: one known now, or one that is read later."""
    files, inode = _current.get(), _inode(name, is_directory)
    if files and inode and inode not in files.replaced:
        files.replaced[inode] = str(name)
        files.replaces_directory |= is_directory
        for path in sorted(files.inputs):
            _check(files, path)


def claim_output(name: str | Path) -> None:
    """As `expect_output`, by the one writer of a file."""
    expect_output(name)
    files, path = _current.get(), os.path.realpath(name)
    if files is None or path == os.devnull:
        return
    if path in files.written:
        cause = f"is the same file as another of the outputs, {files.written[path]}"
        raise InputError(name, cause, "Give each output a name of its own")
    files.written[path] = str(name)


def _check(files: _Files, path: str) -> None:
    remedy = "Give the output another name"
    if (inode := _inode(path)) and inode in files.replaced:
        raise InputError(files.replaced[inode], f"would replace the input {path}", remedy)
    if not files.replaces_directory or not os.path.exists(path):
        return
    # A link in the directory would be lost with it, and so would a file that is linked to.
    real = Path(os.path.realpath(path))
    for directory in real, *real.parents, *Path(os.path.abspath(path)).parents:
        if (inode := _inode(directory, is_directory=True)) and inode in files.replaced:
            raise InputError(files.replaced[inode], f"holds the input {path}", remedy)


def _inode(path: str | Path, is_directory: bool = False) -> Inode | None:
    """None for what cannot be overwritten, such as a terminal or a pipe."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    is_of_kind = stat.S_ISDIR if is_directory else stat.S_ISREG
    return (status.st_dev, status.st_ino) if is_of_kind(status.st_mode) else None
