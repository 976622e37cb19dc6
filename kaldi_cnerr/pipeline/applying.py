"""Give each word a confidence."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from kaldi_cnerr import features
from kaldi_cnerr.errors import InputError, flag_of, some
from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.model.model import DELETION, ERROR, OOV, Model
from kaldi_cnerr.model.storage import load_built_in, load_model
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.aids import OPTION_OF_FAMILY, Companions
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.suitability import EvidenceCheck, RecogniserCheck
from kaldi_cnerr.scored import Scored
from kaldi_cnerr.settings import Binding, Settings

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

LEAST_DOUBT = 1e-4
"""A model's confidence stays this far inside (0, 1), so that it does when printed too."""


@dataclass(frozen=True)
class Scorer:
    """Scores with the first model that the input has the features for, or with the posterior."""

    models: list[Model]
    companions: Companions
    name: str
    """As a message has it."""
    is_built_in: bool
    any_recogniser: bool = False
    errors_only: bool = False
    """Leave out the heads that a CTM has no place for."""

    @property
    def binding(self) -> Binding:
        return self.models[0].settings if self.models else {}

    def sweep(
        self,
        corpus: Corpus,
        then: Callable[[Scored], Result],
        vary: Callable[[Settings], list[Settings]] | None = None,
    ) -> Iterator[tuple[Settings | None, Result]]:
        """Score a corpus. `then` runs on the worker threads too."""
        logger.info(f"scoring with {self.name}")
        own = self.models[0].aids if self.models else Aids()
        check = self._check_for(corpus.inputs[0].name)

        def score(networks: Networks) -> Result:
            if check:
                check.add(networks)
            return then(self._score(networks, aids))

        agreement = self.models[0].training.get("agreement") if self.models else None
        with self.companions.added_to(own, corpus, agreement) as aids:
            yield from corpus.sweep(
                score, vary, binding=self.binding, with_evidence=bool(self.models)
            )
        if check:
            check.conclude()

    def _check_for(self, name: str) -> EvidenceCheck | RecogniserCheck | None:
        if self.is_built_in:
            return EvidenceCheck(name)
        if self.models and self.models[0].origins and not self.any_recogniser:
            return RecogniserCheck(name, self.name, self.models[0].origins)
        return None

    def stream(self, corpus: Corpus, then: Callable[[Scored], Result]) -> Iterator[Result]:
        return (batch for _, batch in self.sweep(corpus, then))

    def _score(self, networks: Networks, aids: Aids) -> Scored:
        if not self.models or not len(networks.words):
            if np.isnan(networks.posterior).any():
                cause = "the input has no confidences to pass on"
                raise InputError(f"utterance {networks.keys[0]}", cause, "Train a model on it")
            return Scored.plain(networks)
        for origin in self.models[0].origins:
            networks = origin.with_own_phone_names(networks)
        names = [name for model in self.models for name in model.encoder.features]
        table = features.extract(networks, names, aids)
        model, offsets = self._model_for(table, networks), networks.word_offsets
        design = model.encoder.encode(table, len(networks.words))
        belief = model.heads[ERROR].belief(design, offsets)
        deletion, oov = (
            None
            if self.errors_only or head not in model.heads
            else model.heads[head].probabilities(design, offsets)
            for head in (DELETION, OOV)
        )
        confidence = (1 - belief.probabilities).clip(LEAST_DOUBT, 1 - LEAST_DOUBT)
        seen = model.training
        rates = (
            min(seen["inserted"] / seen["wrong"], 0.9),
            max(seen["deleted"] / max(seen["gaps"], 1), 1),
        )
        return Scored(networks, confidence, belief, deletion, oov, *rates)

    def _model_for(self, table: Table, networks: Networks) -> Model:
        for model in self.models:
            if not (lacking := [name for name in model.encoder.features if name not in table]):
                return model
        cause = (
            f"the model needs features that this input cannot give: {some(sorted(set(lacking)))}"
        )
        if "slot.posterior" in lacking:
            cause = "the model needs confidences, and this input has none"
        remedy = "Give input of the kind that it was trained on, or train on input like this"
        raise InputError(f"utterance {networks.keys[0]}", cause, remedy)


def choose_scorer(
    model: Model | str | Path | None,
    posterior: bool = False,
    any_recogniser: bool = False,
    **given: str | Path | None,
) -> Scorer:
    """`given` holds the `Companions`, and where the model's `neural_lm` and `syntax` have moved."""
    if posterior and model is not None:
        raise InputError("--posterior", "cannot go with --model", "Give one of the two")
    if model is None:
        models = [] if posterior else load_built_in()
        name = "the plain posterior" if posterior else "the built-in model"
    elif isinstance(model, Model):
        models, name = [model], "the model"
    else:
        models, name = [load_model(model)], f"the model {model}"
    families, companions = models[0].families if models else set(), {}
    for family, option in OPTION_OF_FAMILY.items():
        value, flag = given.get(option), flag_of(option)
        if value is not None and family not in families:
            raise InputError(flag, "the model was not trained with that", "Train with it first")
        if option in Companions.__annotations__:
            companions[option] = value
            if value is None and family in families:
                raise InputError(name, f"was trained with {flag}", "Give that for this speech too")
        elif value is not None:
            moved = replace(getattr(models[0].aids, family), name=str(value))
            models = [replace(models[0], aids=replace(models[0].aids, **{family: moved}))]
    return Scorer(
        models, Companions(**companions), name, model is None and not posterior, any_recogniser
    )
