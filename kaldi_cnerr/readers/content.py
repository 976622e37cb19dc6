"""What readers are told, and what they yield."""

from pathlib import Path

from kaldi_cnerr.core.columns import Ints
from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.core.networks import ConfusionNetworks, Vocabulary
from kaldi_cnerr.core.records import record
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.sorting import sort_lattices


@record
class ReaderContext:
    """What the user has said that a file may not."""

    lang: Lang | None = None
    data: DataDir | None = None
    times: str | Path | None = None


@record
class RawLattices:
    """A block of lattices as a file has them."""

    file: str
    lattices: Lattices
    transition_ids: Ints | None
    """None if the arcs are words with their own times already, in milliseconds."""
    vocabulary: Vocabulary | None = None
    """None if the labels are ids in the lang directory."""
    scales: tuple[float, float] | None = None
    """The LM weight and insertion penalty, if the file gives them."""


@record
class ReadyNetworks:
    """A block from a format that needs no decoding."""

    file: str
    networks: ConfusionNetworks
    is_in_frames: bool = False
    """Whether its times have yet to be multiplied by the frame shift."""

    @property
    def keys(self) -> list[str]:
        return self.networks.keys


def sorted_from(file: str, lattices: Lattices) -> Lattices:
    with error_context(file, "Decode it again"):
        return sort_lattices(lattices)


def utterance_id(file: str) -> str:
    """A per-utterance file's name, less its extensions."""
    name = Path(file.removesuffix(".gz")).stem
    return "stdin" if file == "-" else "_".join(name.split())
