"""A trained model: all that is needed to score networks as its training data were scored."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kaldi_cnerr.core.decode_options import BoundOptions
from kaldi_cnerr.core.errors import InputError, error_context
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.core.protection import protecting
from kaldi_cnerr.core.scored import WORDLESS_CONFIDENCE
from kaldi_cnerr.features.family import Saved
from kaldi_cnerr.features.registry import families_of
from kaldi_cnerr.model import schema
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.model.origin import Origin

if TYPE_CHECKING:
    from kaldi_cnerr.model.chooser import Chooser

ERROR = "error"
"""The head that says whether a word is wrong."""
DELETION = "deletion"
"""Whether words are missing after it."""
OOV = "oov"
"""Given that it is wrong, whether its run hides a word that the recogniser does not have."""

BUILT_IN = Path(__file__).parents[1] / "data" / "built-in"
_RICHEST_FIRST = ("aligned", "lattice", "network", "one-best")


@dataclass(frozen=True, repr=False)
class Model:
    """What `train` and `load_model` return, and `apply` takes.

    Example:
        >>> model
        Model(preset='default', words=..., nce=...)
        >>> sorted(model.settings)
        ['beam', 'decode_mbr', 'lmwt', 'wip']
    """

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
    chooser: "Chooser | None" = None
    """Weighs each slot's entries, if it was trained with `correct`."""
    corrected: "Model | None" = None
    """Gives corrected words their confidences. None if correction did not help in training."""
    inputs: frozenset[str] = field(default=frozenset(), compare=False)
    """The paths of the files that this process trained it on."""
    path: str | None = field(default=None, compare=False)
    """The file that it was loaded from."""

    def __repr__(self) -> str:
        words, nce = self.training["words"], self.training["nce"][ERROR]
        return f"Model(preset={self.preset!r}, words={words}, nce={nce})"

    @property
    def families(self) -> set[str]:
        return families_of(self.encoder.features) | (
            self.chooser.families if self.chooser else set()
        )

    @property
    def transcript(self) -> str | None:
        """None if it judges a decode's words. Otherwise its errors: "supplied" or "planted"."""
        return self.origins[0].transcript if self.origins else None

    @property
    def insertion_share(self) -> float:
        """Of the wrong words in training."""
        seen = min(self.training["inserted"] / max(self.training["wrong"], 1), 0.9)
        return self._with_start("insertion_share", seen)

    @property
    def words_per_gap(self) -> float:
        """How many words training saw deleted, for each word that a deletion followed."""
        seen = max(self.training["deleted"] / max(self.training["gaps"], 1), 1)
        return self._with_start("words_per_gap", seen)

    def _with_start(self, rate: str, seen: float) -> float:
        """Averaged with the built-in model's rate, as the weights were."""
        if not (start := self.training.get("start")):
            return seen
        return float(start["share"] * start[rate] + (1 - start["share"]) * seen)

    @property
    def wordless_confidence(self) -> float:
        """As training saw it, with the default counted as one more such utterance."""
        right, seen = self.training.get("wordless_right", 0), self.training.get("wordless", 0)
        return float((right + WORDLESS_CONFIDENCE) / (seen + 1))

    def save(self, path: str | Path) -> None:
        """Write it to one file, for `load_model` or `--model`.

        Raises:
            InputError: If the file cannot be written, or is one that the model was trained on.
        """
        _check_path(path)
        with protecting(self.inputs), open_output(path) as stream:
            schema.write(self, stream)


def load_model(path: str | Path) -> Model:
    """Open a model that `train` made, or the one in a step's calibration directory.

    Args:
        path: The file or the directory. No code in it, or named by it, is run.

    Returns:
        The `Model`.

    Raises:
        InputError: If it cannot be read, is damaged, or is from a later release.

    Example:
        >>> model.save("saved.model")
        >>> load_model("saved.model").preset
        'default'
    """
    _check_path(path)
    remedy = "Give a model that 'kaldi-cnerr train' wrote with this release or an earlier one"
    if os.path.isdir(path):
        path = Path(path, "calibration.mdl")
    try:
        # Read and not mapped: a mapped file that is overwritten kills the process.
        data = Path(path).read_bytes()
    except OSError as fault:
        raise InputError(path, f"cannot be read: {fault.strerror}", remedy) from None
    with error_context(path, remedy):
        fields = schema.read(data)
    if "corrected" in fields:
        fields["corrected"] = Model(**fields["corrected"])
    return Model(**fields, path=os.path.abspath(path))


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputError("`path`", f"is a {type(path).__name__}", "Give a path")


def load_built_in() -> list[Model]:
    """The built-in model has a variant for each kind of input."""
    return [load_model(BUILT_IN / f"{kind}.model") for kind in _RICHEST_FIRST]
