"""A trained model: all that is needed to score networks as its training data were scored."""

from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.settings import Settings

ERROR = "error"
"""The head that says whether a word is wrong."""


@dataclass(frozen=True)
class Model:
    preset: str
    encoder: Encoder
    heads: dict[str, Crf]
    settings: Settings | None
    """Binding on `apply`. None if the model was trained on corpora whose settings differ."""
    training: dict[str, object]
    """Facts about its training, for people to read."""
    aids: Aids

    def save(self, path: str | Path) -> None:
        from kaldi_cnerr.model.storage import save_model

        save_model(self, path)
