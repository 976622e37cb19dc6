"""What an INPUT names, and which reader each of its files needs."""

import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.readers.decode_dir import find_archives
from kaldi_cnerr.readers.kaldi_lattice import RawLattices, read_lattices
from kaldi_cnerr.readers.kaldi_script import read_script
from kaldi_cnerr.readers.saved_networks import KIND, ReadyNetworks, read_saved_networks
from kaldi_cnerr.readers.streams import open_file, open_kaldi

_RSPECIFIER = re.compile(r"((?:\w{1,3},)*(ark|scp)(?:,\w{1,3})*):(.*)", re.DOTALL)


@dataclass(frozen=True)
class Input:
    name: str
    files: list[str]
    table_type: str | None
    """`ark` or `scp` if the input is an rspecifier."""
    directory: Path | None
    """The decode directory that it is, or lies in."""

    def blocks(self) -> Generator[RawLattices | ReadyNetworks, None, None]:
        for file in self.files:
            is_empty = True
            for block in self._read(file):
                is_empty = False
                yield block
            if is_empty:
                remedy = "The job that wrote it failed or had no data: see its log"
                raise InputError(file, "holds no utterances", remedy)

    def _read(self, file: str) -> Iterator[RawLattices | ReadyNetworks]:
        with open_kaldi(file) if self.table_type else open_file(file) as stream:
            if self.table_type == "scp":
                yield from read_script(stream, file)
            elif (head := stream.read(1 << 16)).startswith(KIND.encode()):
                yield from read_saved_networks(stream, file, head)
            else:
                yield from read_lattices(stream, file, head)


def locate(name: str | Path) -> Input:
    """A `Path` is always a path. A string may also be `-` or an rspecifier."""
    if isinstance(name, str) and (rspecifier := _RSPECIFIER.fullmatch(name)):
        file = rspecifier[3].strip()
        is_plain = rspecifier[2] == "ark" and not file.endswith("|") and file != "-"
        return Input(name, [file], rspecifier[2], Path(file).parent if is_plain else None)
    if name == "-":
        return Input("standard input", ["-"], None, None)
    path = Path(name)
    if not path.exists():
        remedy = f"To run a command, write 'ark:{name}'" if "|" in str(name) else "Check the path"
        raise InputError(name, "does not exist", remedy)
    if not path.is_dir():
        return Input(str(name), [str(name)], None, path.parent)
    if not (archives := find_archives(path)):
        raise InputError(name, "holds no lat.N.gz", "Give a decode directory or a lattice archive")
    return Input(str(name), list(map(str, archives)), None, path)
