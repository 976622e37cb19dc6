"""What an INPUT names."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.batching import in_blocks
from kaldi_cnerr.readers.content import Hints, RawLattices, ReadyNetworks
from kaldi_cnerr.readers.decode_dir import find_archives
from kaldi_cnerr.readers.formats import Content, read_content
from kaldi_cnerr.readers.kaldi_script import read_script
from kaldi_cnerr.readers.streams import RSPECIFIER, open_file, open_kaldi


@dataclass(frozen=True)
class Input:
    name: str
    files: list[str]
    table_type: str | None
    """`ark` or `scp` if the input is an rspecifier."""
    directory: Path | None
    """The decode directory that it is, or lies in."""

    def blocks(self, hints: Hints) -> Generator[RawLattices | ReadyNetworks, None, None]:
        with closing(self._contents(hints)) as contents:
            yield from in_blocks(contents, self.name, hints.lang)

    def _contents(self, hints: Hints) -> Generator[Content, None, None]:
        for file in self.files:
            is_empty = True
            for content in self._read(file, hints):
                is_empty = False
                yield content
            if is_empty:
                remedy = "The job that wrote it failed or had no data: see its log"
                raise InputError(file, "holds no utterances", remedy)

    def _read(self, file: str, hints: Hints) -> Iterator[Content]:
        with open_kaldi(file) if self.table_type else open_file(file) as stream:
            if self.table_type == "scp":
                yield from read_script(stream, file)
            else:
                yield from read_content(stream, file, hints)


def locate(name: str | Path) -> Input:
    """A `Path` is always a path. A string may also be `-` or an rspecifier."""
    if isinstance(name, str) and (rspecifier := RSPECIFIER.fullmatch(name)):
        file = rspecifier["name"].strip()
        is_plain = rspecifier["type"] == "ark" and not file.endswith("|") and file != "-"
        return Input(name, [file], rspecifier["type"], Path(file).parent if is_plain else None)
    if name == "-":
        return Input("standard input", ["-"], None, None)
    path = Path(name)
    if not path.exists():
        remedy = f"To run a command, write 'ark:{name}'" if "|" in str(name) else "Check the path"
        raise InputError(name, "does not exist", remedy)
    if not path.is_dir():
        return Input(str(name), [str(name)], None, path.parent)
    if archives := find_archives(path):
        return Input(str(name), list(map(str, archives)), None, path)
    files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
    if not files or any(file.is_dir() for file in files):
        cause = "is neither a decode directory, with lat.N.gz, nor a directory of files alone"
        raise InputError(name, cause, "Give one of those")
    return Input(str(name), list(map(str, files)), None, None)
