"""Features from an n-gram model, which helps most if it is larger than the decoder's."""

from functools import cached_property
from typing import TYPE_CHECKING

from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved
from kaldi_cnerr.features.rescoring import RESCORED, entry_gains, rescore
from kaldi_cnerr.features.table import LEAST_SUPPORT, Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

if TYPE_CHECKING:
    from kaldi_cnerr.features.ngram.lm import NgramModel

_SAVED = ("order", "folds_case", "keys", "log_probability", "backoff", "has_unk")
"""Part of the model format."""


class NgramFeatures(Family):
    name = "ngram"
    templates = (
        *templates_of(name, "lift order", WITH_NEIGHBOURS),
        *templates_of(
            name, "word unigram bigram_lift next next_lift next_order rival_unigram best_gain"
        ),
        *templates_of(name, RESCORED, WITH_NEIGHBOURS, scale=2),
    )
    options = (Option("lm", "ARPA", "an n-gram model; it is stored in the model"),)

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        from kaldi_cnerr.features.ngram.arpa import read_arpa

        model = read_arpa(options["lm"])
        return {key: getattr(model, key) for key in _SAVED}

    @cached_property
    def _model(self) -> "NgramModel":
        from kaldi_cnerr.features.ngram.lm import NgramModel

        return NgramModel(*(self.saved[key] for key in _SAVED))

    def extract(self, networks: ConfusionNetworks) -> Table:
        model = self._model
        table = rescore(networks, model, least_mass=0.002, most_rivals=8)
        text, positions = model.padded(
            model.hashes(networks.vocabulary, networks.words), networks.word_offsets
        )
        window = model.windows(text, positions)
        unigram = model.look_up(window[-1:])[0]
        following, following_order = model.look_up(model.windows(text, positions + 1))
        table |= {
            "is_known": 1.0 * model.knows(window[-1]),
            "unigram": unigram,
            "lift": table["word"] - unigram,
            "bigram_lift": model.look_up(window[-2:])[0] - unigram,
            "order": 1.0 * model.look_up(window)[1],
            "next": following,
            "next_lift": following - model.look_up(text[positions + 1][None])[0],
            "next_order": 1.0 * following_order,
        }
        for step, name in enumerate(("ending", "centred", "starting")):
            table[f"trigram_{name}"] = 1.0 * model.has_trigram(text, positions + step)
        if networks.has_rivals:
            rivals = networks.word[networks.best_rivals]
            rival_unigram = model.look_up(model.hashes(networks.vocabulary, rivals)[None])[0]
            table["rival_unigram"] = (rival_unigram - unigram) * (rivals != NULL)
        return table

    def extract_entries(self, networks: ConfusionNetworks) -> Table:
        model = self._model
        unigram = model.look_up(model.hashes(networks.vocabulary, networks.word)[None])[0]
        gains = entry_gains(networks, model, LEAST_SUPPORT)
        return gains | {"unigram": unigram * (networks.word != NULL)}
