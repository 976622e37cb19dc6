"""Open files, standard input and Kaldi's pipes as bytes, gzipped or not."""

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from kaldi_cnerr.errors import InputError

RSPECIFIER = re.compile(r"(?:\w{1,3},)*(?P<type>ark|scp)(?:,\w{1,3})*:(?P<name>.*)", re.DOTALL)
_GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_file(path: str | Path) -> Iterator[BinaryIO]:
    """`-` is standard input. The name is never run as a command."""
    try:
        file = nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb")  # noqa: SIM115
    except OSError as fault:
        raise InputError(path, f"cannot be read: {fault.strerror}", "Check the path") from None
    with file as stream, _unzipped(cast(BufferedReader, stream), path) as plain:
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
                raise InputError(f"'{command} |'", cause, "Run it alone to see why") from None

    try:
        with _unzipped(cast(BufferedReader, process.stdout), command) as stream:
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


def open_kaldi(name: str) -> AbstractContextManager[BinaryIO]:
    """A name inside an rspecifier or a script file, where a final `|` marks a command."""
    name = name.strip()
    return open_pipe(name[:-1].strip()) if name.endswith("|") else open_file(name)


def open_specified(name: str) -> AbstractContextManager[BinaryIO]:
    """A file, or what an rspecifier names."""
    specifier = RSPECIFIER.fullmatch(name)
    return open_kaldi(specifier["name"]) if specifier else open_file(name)


@contextmanager
def open_located(name: str) -> Iterator[BinaryIO]:
    """An entry of a script file, which may end in a colon and an offset."""
    located = re.fullmatch(r"(.+):([0-9]{1,18})", name)
    with open_kaldi(located[1] if located else name) as stream:
        if located:
            stream.seek(int(located[2]))
        yield stream


@contextmanager
def _unzipped(stream: BufferedReader, name: str | Path) -> Iterator[BinaryIO]:
    if not stream.peek(2).startswith(_GZIP_MAGIC):
        yield stream
        return
    try:
        yield cast(BinaryIO, igzip.IGzipFile(fileobj=stream, mode="rb"))
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as fault:
        cause = "is cut short" if isinstance(fault, EOFError) else f"is damaged ({fault})"
        remedy = "Write or copy it again; the job that wrote it may have failed"
        raise InputError(name, f"the gzip file {cause}", remedy) from None
