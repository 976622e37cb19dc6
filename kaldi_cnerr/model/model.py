"""A trained model: all that is needed to score networks as its training data were scored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.model.origin import Origin
from kaldi_cnerr.settings import Binding

ERROR = "error"
"""The head that says whether a word is wrong."""
DELETION = "deletion"
"""Whether words are missing after it."""
OOV = "oov"
"""Given that it is wrong, whether its run hides a word that the recogniser does not have."""


@dataclass(frozen=True)
class Model:
    preset: str
    encoder: Encoder
    heads: dict[str, Crf]
    settings: Binding
    training: dict[str, Any]
    """Counts of the training data, and what was measured on the held-out part."""
    aids: Aids
    origins: list[Origin]
    """What it was trained on. Empty for the built-in model, and for those of format 1."""

    @property
    def families(self) -> set[str]:
        return {feature.partition(".")[0] for feature in self.encoder.features}

    def save(self, path: str | Path) -> None:
        from kaldi_cnerr.model.storage import save_model

        save_model(self, path)
