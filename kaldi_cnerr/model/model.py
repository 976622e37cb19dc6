"""A trained model: all that is needed to score networks as its training data were scored."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kaldi_cnerr.core.decode_options import BoundOptions
from kaldi_cnerr.core.errors import InputError, error_context
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.features.family import Saved
from kaldi_cnerr.features.registry import families_of
from kaldi_cnerr.model import schema
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.model.origin import Origin

ERROR = "error"
"""The head that says whether a word is wrong."""
DELETION = "deletion"
"""Whether words are missing after it."""
OOV = "oov"
"""Given that it is wrong, whether its run hides a word that the recogniser does not have."""

BUILT_IN = Path(__file__).parents[1] / "data" / "built-in"
_RICHEST_FIRST = ("aligned", "lattice", "network", "one-best")


@dataclass(frozen=True)
class Model:
    preset: str
    encoder: Encoder
    heads: dict[str, Crf]
    settings: BoundOptions
    training: dict[str, Any]
    """Counts of the training data, and what was measured on the held-out part."""
    saved: dict[str, Saved]
    """What feature families keep, by their names."""
    origins: list[Origin]
    """What it was trained on. Empty for the built-in model, and for those of format 1."""

    @property
    def families(self) -> set[str]:
        return families_of(self.encoder.features)

    @property
    def insertion_share(self) -> float:
        """Of the wrong words in training."""
        return min(self.training["inserted"] / max(self.training["wrong"], 1), 0.9)

    @property
    def words_per_gap(self) -> float:
        """How many words training saw deleted, for each word that a deletion followed."""
        return max(self.training["deleted"] / max(self.training["gaps"], 1), 1)

    def save(self, path: str | Path) -> None:
        with open_output(path) as stream:
            schema.write(self, stream)


def load_model(path: str | Path) -> Model:
    """Open a model that `train` made, or the one in a step's calibration directory."""
    remedy = "Give a model that 'kaldi-cnerr train' wrote with this release or an earlier one"
    if os.path.isdir(path):
        path = Path(path, "calibration.mdl")
    try:
        # Read and not mapped: a mapped file that is overwritten kills the process.
        data = Path(path).read_bytes()
    except OSError as fault:
        raise InputError(path, f"cannot be read: {fault.strerror}", remedy) from None
    with error_context(path, remedy):
        return Model(**schema.read(data))


def load_built_in() -> list[Model]:
    """The built-in model has a variant for each kind of input."""
    return [load_model(BUILT_IN / f"{kind}.model") for kind in _RICHEST_FIRST]
