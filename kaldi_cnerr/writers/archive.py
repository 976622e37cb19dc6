"""A Kaldi archive, with the script file that indexes it."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.output import is_stream, open_kaldi_output, together
from kaldi_cnerr.core.text import encode
from kaldi_cnerr.kaldi.matrices import format_matrix
from kaldi_cnerr.kaldi.specifiers import Wspecifier, parse_wspecifier
from kaldi_cnerr.writers.side_files import check_side_file, is_our_index


def text_table(name: str) -> Wspecifier:
    """A plain name is a text archive."""
    return parse_wspecifier(name) or Wspecifier(_plain(name), None, is_text=True)


def matrix_table(name: str) -> Wspecifier:
    """A plain `x.ark` is binary, and gets `x.scp` beside it; a plain `x.scp` gets `x.ark`."""
    if table := parse_wspecifier(name):
        return table
    if is_stream(_plain(name)):
        return Wspecifier(name, None, is_text=False)
    if name.endswith(".scp"):
        script, archive = name, f"{name.removesuffix('.scp')}.ark"
        check_side_file(archive, name, is_our_index(script, archive))
    else:
        archive, script = name, f"{name.removesuffix('.ark')}.scp"
        check_side_file(script, name, is_our_index(script, archive))
    return Wspecifier(archive, script, is_text=False)


@contextmanager
def open_archive(table: Wspecifier) -> Iterator[Callable[[str, bytes], None]]:
    """Yield a function that adds an entry."""
    if table.script and is_stream(table.archive):
        cause = "is not a file, so a script file cannot point into it"
        raise InputError(table.archive, cause, "Write ark: alone, or name a file")
    location = os.fsencode(os.path.abspath(table.archive))
    with together() as pending, ExitStack() as outputs:
        script = outputs.enter_context(open_kaldi_output(table.script)) if table.script else None
        with open_kaldi_output(table.archive) as archive:

            def add(key: str, value: bytes) -> None:
                archive.write(encode(key) + b" ")
                if script:
                    script.write(b"%b %b:%d\n" % (encode(key), location, archive.tell()))
                archive.write(value)

            yield add
        if table.script and is_stream(table.script):
            pending.put_in_place()  # Whoever reads the script opens the archive at once.


@contextmanager
def open_matrices(table: Wspecifier) -> Iterator[Callable[[str, Column], None]]:
    """Yield a function that adds a matrix or vector."""
    with open_archive(table) as add:
        yield lambda key, matrix: add(key, format_matrix(matrix, table.is_text))


def _plain(name: str) -> str:
    if name.startswith("|"):
        raise InputError(name, "is not a file name", f"To run a command, write 'ark:{name}'")
    return name
