"""An archive of matrices or vectors, with the script file that indexes it."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from kaldi_cnerr.columns import Column
from kaldi_cnerr.readers.matrices import write_matrix
from kaldi_cnerr.readers.streams import RSPECIFIER
from kaldi_cnerr.text import encode
from kaldi_cnerr.writers.output import is_stream, open_output


def archive_paths(name: str) -> tuple[str, str | None]:
    """`ark,scp:A,S` names both, and `ark:A` no script. A plain `x.ark` gets `x.scp` beside it."""
    if both := re.fullmatch(r"ark,scp:(.+),(.+)", name):
        return both[1], both[2]
    if RSPECIFIER.fullmatch(name) or is_stream(name):
        return name.removeprefix("ark:"), None
    stem = name.removesuffix(".scp").removesuffix(".ark")
    return f"{stem}.ark" if name.endswith(".scp") else name, f"{stem}.scp"


@contextmanager
def open_archive(name: str) -> Iterator[Callable[[str, Column], None]]:
    """Yield a function that adds an entry."""
    ark, scp = archive_paths(name)
    with ExitStack() as outputs:
        script = outputs.enter_context(open_output(scp)) if scp else None
        archive = outputs.enter_context(open_output(ark))

        def add(key: str, matrix: Column) -> None:
            offset = write_matrix(archive, key, matrix)
            if script:
                script.write(encode(f"{key} {os.path.abspath(ark)}:{offset}\n"))

        yield add
        if script:
            script.flush()
