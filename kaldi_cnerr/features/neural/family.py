"""Features from a neural language model."""

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved, anchored
from kaldi_cnerr.features.rescoring import RESCORED, entry_gains, rescore
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of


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
        self._model = NeuralModel(anchored(options.get("neural_lm", saved["name"])))

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        return {"name": anchored(options["neural_lm"])}

    def extract(self, networks: ConfusionNetworks) -> Table:
        return rescore(networks, self._model, least_mass=0.01, most_rivals=4)

    def extract_entries(self, networks: ConfusionNetworks) -> Table:
        return entry_gains(networks, self._model, least_support=0.05)

    def derive(self, table: Table) -> Table:
        if "ngram.unigram" not in table:
            return {}
        return {"lift": table["neural.word"] - table["ngram.unigram"]}
