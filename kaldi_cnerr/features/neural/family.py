"""Features from a neural language model."""

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved, anchored
from kaldi_cnerr.features.rescoring import RESCORED, entry_gains, rescore
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

_STRONG_RIVAL = 0.05


class NeuralFeatures(Family):
    name = "neural"
    templates = (
        *templates_of(name, "word lift", WITH_NEIGHBOURS, scale=2),
        *templates_of(name, "best_gain second_next"),
        *templates_of(name, RESCORED, WITH_NEIGHBOURS, scale=2),
    )
    options = (
        Option("neural_lm", "NAME", "a Hugging Face causal model, or its folder", to_apply=True),
    )

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        from kaldi_cnerr.features.neural.lm import NeuralModel

        super().__init__(saved, options)
        name = anchored(options.get("neural_lm", saved["name"]))
        # A model that lacks this was trained with every token and every rival scored in full.
        self._model = NeuralModel(name, saved.get("common_tokens"))

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        from kaldi_cnerr.features.neural.lm import TO_BE_CHOSEN

        return {"name": anchored(options["neural_lm"]), "common_tokens": TO_BE_CHOSEN}

    def extract(self, networks: ConfusionNetworks) -> Table:
        look_ahead = _look_ahead if "common_tokens" in self.saved else None
        return rescore(networks, self._model, least_mass=0.01, most_rivals=4, look_ahead=look_ahead)

    def extract_entries(self, networks: ConfusionNetworks) -> Table:
        return entry_gains(networks, self._model, least_support=0.05)

    def derive(self, table: Table) -> Table:
        if "ngram.unigram" not in table:
            return {}
        return {"lift": table["neural.word"] - table["ngram.unigram"]}

    def conclude(self) -> dict[str, float]:
        return {"common_tokens": self._model.common_tokens or 0}


def _look_ahead(mass: Column, rank: Column) -> Column:
    """Each token after a rival costs as much as a word, so only the best two get any."""
    return np.select([mass <= _STRONG_RIVAL, rank == 0, rank == 1], [0, 3, 2], 0)
