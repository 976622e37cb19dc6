"""Open files, standard input and Kaldi's pipes as bytes, gzipped or not."""

import glob
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.protection import note_input

_GZIP_MAGIC = b"\x1f\x8b"
_OFFSET = re.compile(r"(.+):([0-9]{1,18})")


class Unreadable(InputError):
    """A file is missing, cut short or damaged: what an rspecifier's `p` forgives."""


@contextmanager
def open_file(path: str | Path) -> Iterator[BinaryIO]:
    """`-` is standard input. The name is never run as a command."""
    note_input("/dev/stdin" if path == "-" else path)
    try:
        file = nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")  # noqa: SIM115
    except OSError as fault:
        raise Unreadable(path, f"cannot be read: {fault.strerror}", "Check the path") from None
    with file as stream, unzipped(cast(BufferedReader, stream), path) as plain:
        yield plain


@contextmanager
def open_pipe(command: str) -> Iterator[BinaryIO]:
    """A command's output. Its failure is the error, rather than the short read that it causes."""
    import subprocess

    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", command], stdout=subprocess.PIPE, start_new_session=True
    )

    def check(patience: float | None) -> None:
        with suppress(subprocess.TimeoutExpired):
            # A stage that `head` has cut off dies of SIGPIPE, and that is as intended.
            if (status := process.wait(patience)) not in (0, 128 + signal.SIGPIPE):
                cause = f"the command failed with status {status}"
                raise Unreadable(f"'{command} |'", cause, "Run it alone to see why") from None

    try:
        with unzipped(cast(BufferedReader, process.stdout), command) as stream:
            yield stream
        check(None)
    except InputError:
        check(0.5)
        raise
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        cast(BufferedReader, process.stdout).close()
        process.wait()


@contextmanager
def open_kaldi(name: str) -> Iterator[BinaryIO]:
    """A name inside an rspecifier or a script file: a file, `file:offset` or `command |`."""
    note_kaldi_input(name)
    if name.endswith("|"):
        with open_pipe(name[:-1].strip()) as stream:
            yield stream
    elif located := _OFFSET.fullmatch(name):
        with open_file(located[1]) as stream:
            stream.seek(int(located[2]))
            yield stream
    else:
        with open_file(name) as stream:
            yield stream


def note_kaldi_input(name: str) -> None:
    """Protect what `open_kaldi` would read. A command is taken to read each file that it names."""
    if name.endswith("|"):
        for word in re.findall(r"""[^\s|<>;:="'()]+""", name):
            for path in glob.glob(word):
                note_input(path)
    else:
        located = _OFFSET.fullmatch(name)
        note_input(located[1] if located else name)


@contextmanager
def unzipped(stream: BufferedReader, name: str | Path) -> Iterator[BinaryIO]:
    if not stream.peek(2).startswith(_GZIP_MAGIC):
        yield stream
        return
    try:
        yield cast(BinaryIO, igzip.IGzipFile(fileobj=stream, mode="rb"))
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as fault:
        cause = "is cut short" if isinstance(fault, EOFError) else f"is damaged ({fault})"
        remedy = "Write or copy it again; the job that wrote it may have failed"
        raise Unreadable(name, f"the gzip file {cause}", remedy) from None
