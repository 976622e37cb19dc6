"""What gives words their confidences: a trained model, the built-in one, or the posterior."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.decode_options import BoundOptions
from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.features.extractor import Extractor
from kaldi_cnerr.features.family import OptionValues
from kaldi_cnerr.features.registry import given_options
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.model.model import DELETION, ERROR, OOV, Model, load_built_in, load_model
from kaldi_cnerr.model.suitability import EvidenceCheck, InputCheck, RecogniserCheck

logger = logging.getLogger(__name__)

_LEAST_ERROR_PROBABILITY = 1e-4
"""A model's confidence stays this far inside (0, 1), so that it does when printed too."""


class Predictor:
    """Loaded once. It changes no more, so any thread may use it."""

    def __init__(
        self,
        model: Model | str | Path | None = None,
        posterior: bool = False,
        any_recogniser: bool = False,
        options: OptionValues | None = None,
        correct: bool = False,
    ) -> None:
        if posterior and model is not None:
            raise InputError("`posterior`", "cannot go with `model`", "Give one of the two")
        self.is_built_in = model is None and not posterior
        self._any_recogniser = any_recogniser
        self.models: list[Model]
        """The first that the input has the features for is used."""
        if posterior:
            self.models, self.name = [], "the plain posterior"
        elif model is None:
            self.models, self.name = load_built_in(), "the built-in model"
        elif isinstance(model, Model):
            self.models, self.name = [model], "the model"
        else:
            self.models, self.name = [load_model(model)], f"the model '{model}'"
        self.chooser = self.models[0].chooser if self.models else None
        if correct and self.models and self.models[0].transcript:
            raise correcting_a_transcript()
        if correct and not self.chooser:
            cause = f"needs a model that was trained with it, which {self.name} is not"
            raise InputError("`correct`", cause, "Train one with `correct`, and give it as `model`")
        self._corrected = self.models[0].corrected if correct else None
        if correct and not self._corrected:
            logger.warning(f"{self.name} changes no word, as that did not help in its training")
        self.extractor = Extractor.for_scoring(
            {family for each in self.models for family in each.families},
            self.models[0].saved if self.models else {},
            given_options(options or {}, to_train=False),
            self.name,
        )

    @property
    def bound(self) -> BoundOptions:
        return self.models[0].settings if self.models else {}

    @property
    def corrects(self) -> bool:
        return self._corrected is not None

    def check_purpose(self, is_supplied: bool) -> None:
        """A posterior means one thing for the decode's own word, and another for someone else's."""
        if not self.models or bool(self.models[0].transcript) == is_supplied:
            return
        if not is_supplied:
            cause = "judges a supplied transcript, not a decode's own words"
            raise InputError(self.name, cause, "Give `transcript`, or a model trained without it")
        cause = f"{self.name} judges a decode's own words, not supplied ones"
        remedy = "Give a `model` that was trained with `transcript`, or `posterior`"
        raise InputError("`transcript`", cause, remedy)

    def input_check(self, name: str) -> InputCheck:
        """A new one, for the input of this name."""
        if self.is_built_in:
            return EvidenceCheck(name)
        if self.models and self.models[0].origins and not self._any_recogniser:
            return RecogniserCheck(name, self.name, self.models[0].origins)
        return InputCheck()

    def as_trained(self, networks: ConfusionNetworks) -> ConfusionNetworks:
        for origin in self.models[0].origins if self.models else ():
            networks = origin.with_own_phone_names(networks)
        return networks.plainly()

    def predict(self, networks: ConfusionNetworks, table: Table, errors_only: bool) -> Scored:
        """`errors_only` leaves out the heads that a CTM has no place for."""
        self.check_purpose(networks.supplied is not None)
        if not self.models or not len(networks.words):
            return self._pass_on(networks)
        return self._rate(self._model_for(table, networks), networks, table, errors_only)

    def weigh_entries(
        self,
        scored: Scored,
        described: ConfusionNetworks,
        extractor: Extractor,
        lang: Lang | None,
        errors_only: bool,
    ) -> Scored:
        """Give the rivals confidences too and, if it corrects, choose the likeliest words.

        `described` is the batch's networks, as `extractor` was last given them.
        """
        from kaldi_cnerr.features.correction.choices import find_choices
        from kaldi_cnerr.model.chooser import CONFIDENCES
        from kaldi_cnerr.model.correction import Weighed, with_entry_confidence

        assert self.chooser
        choices = find_choices(described, extractor, lang.vocabulary if lang else None)
        if not len(choices.entry):
            return scored
        if lacking := sorted(set(self.chooser.encoder.features) - {*choices.table, *CONFIDENCES}):
            raise _lack_of(lacking, described)
        weighed = Weighed.of(choices, scored, self.chooser)
        if not self._corrected:
            return with_entry_confidence(scored, weighed.of_entries[choices.widened.original])
        networks, table = weighed.corrected()
        scored = self._rate(self._corrected, networks, table, errors_only)
        return with_entry_confidence(scored, weighed.of_entries)

    def _rate(
        self, model: Model, networks: ConfusionNetworks, table: Table, errors_only: bool
    ) -> Scored:
        offsets = networks.word_offsets
        design = model.encoder.encode(table, len(networks.words))
        posterior = model.heads[ERROR].posterior(design, offsets)
        others = {}
        for head in DELETION, OOV:
            if head in model.heads and not errors_only:
                others[head] = model.heads[head].probabilities(design, offsets)
        least = _LEAST_ERROR_PROBABILITY
        return Scored(
            networks,
            (1 - posterior.probabilities).clip(least, 1 - least),
            posterior,
            others.get(DELETION),
            others.get(OOV),
            model.insertion_share,
            model.words_per_gap,
            is_calibrated=not self.is_built_in,
            wordless_confidence=model.wordless_confidence,
        )

    def _pass_on(self, networks: ConfusionNetworks) -> Scored:
        if np.isnan(networks.posterior).any():
            cause = "the input has no confidences to pass on"
            raise InputError(f"utterance {networks.keys[0]}", cause, "Train a model on it")
        if self.models:
            wordless = Scored.plain(networks, is_calibrated=not self.is_built_in)
            return replace(wordless, wordless_confidence=self.models[0].wordless_confidence)
        # A lattice's posteriors are too sure. One-best input brings its own confidences, perhaps
        # from `apply`, and is taken at its word.
        return Scored.plain(networks, is_calibrated=not networks.has_rivals)

    def _model_for(self, table: Table, networks: ConfusionNetworks) -> Model:
        for model in self.models:
            lacking = sorted(set(model.encoder.features) - table.keys())
            if not lacking:
                return model
        raise _lack_of(lacking, networks)


def correcting_a_transcript() -> InputError:
    cause = "changes a decode's words, and those of a `transcript` are kept as supplied"
    return InputError("`correct`", cause, "Leave one of the two out")


def _lack_of(features: list[str], networks: ConfusionNetworks) -> InputError:
    cause = f"the model needs features that this input cannot give: {abbreviate(features)}"
    remedy = "Give input of the kind that it was trained on, or train on input like this"
    if "slot.posterior" in features:
        cause = "the model needs confidences, and this input has none"
    elif all(name.endswith(".vote_unknown") for name in features):
        cause, remedy = "the model needs to know the recogniser's words", "Give `lang`"
    return InputError(f"utterance {networks.keys[0]}", cause, remedy)
