"""Give each word a confidence."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kaldi_cnerr import features
from kaldi_cnerr.errors import InputError, counted, some
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.model.model import ERROR, Model
from kaldi_cnerr.model.storage import load_built_in, load_model
from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.readers.data_dir import DataDir, whole_recording
from kaldi_cnerr.scored import Scored
from kaldi_cnerr.settings import Settings
from kaldi_cnerr.writers.ctm import CtmWords, CtmWriter
from kaldi_cnerr.writers.output import open_output

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

LEAST_DOUBT = 1e-4
"""A model's confidence stays this far inside (0, 1), so that it does when printed too."""


@dataclass(frozen=True)
class Scorer:
    """Scores with the first model that the input has the features for, or with the posterior."""

    models: list[Model]

    @property
    def binding(self) -> Settings | None:
        return self.models[0].settings if self.models else None

    def score(self, networks: Networks) -> Scored:
        if not self.models or not len(networks.words):
            return Scored(networks, networks.posterior[networks.word_entries])
        table = features.extract(networks, self.models[0].encoder.features, self.models[0].aids)
        model = self._model_for(table, networks)
        design = model.encoder.encode(table, len(networks.words))
        doubt = model.heads[ERROR].probabilities(design, networks.word_offsets)
        return Scored(networks, (1 - doubt).clip(LEAST_DOUBT, 1 - LEAST_DOUBT))

    def stream(self, corpus: Corpus, then: Callable[[Scored], Result]) -> Iterator[Result]:
        """Score a corpus. `then` runs on the worker threads too."""
        batches = corpus.sweep(
            lambda networks: then(self.score(networks)),
            binding=self.binding,
            with_evidence=bool(self.models),
        )
        return (batch for _, batch in batches)

    def _model_for(self, table: Table, networks: Networks) -> Model:
        for model in self.models:
            if not (lacking := [name for name in model.encoder.features if name not in table]):
                return model
        cause = f"the model needs features that this input cannot give: {some(lacking)}"
        remedy = "Give the lattices with their final.mdl and lang, or train on input like this"
        raise InputError(f"utterance {networks.keys[0]}", cause, remedy)


def choose_scorer(model: Model | str | Path | None, posterior: bool) -> Scorer:
    if posterior and model is not None:
        raise InputError("--posterior", "cannot go with --model", "Give one of the two")
    if model is None:
        return Scorer([] if posterior else load_built_in())
    return Scorer([model if isinstance(model, Model) else load_model(model)])


def write_ctm(
    batches: Iterable[CtmWords], output: str | Path, data: DataDir | None, drop_noise: bool = False
) -> None:
    writer = CtmWriter(data.segment if data else whole_recording)
    dropped = 0
    with open_output(output) as stream:
        for batch in batches:
            writer.add(batch.take(~batch.is_filler) if drop_noise else batch)
            dropped += int(batch.is_filler.sum())
        writer.write(stream)
    summary = f"{counted(writer.utterances, 'utterance')}, {counted(writer.words, 'word')}"
    if drop_noise:
        summary += f", {counted(dropped, 'noise word')} dropped"
    logger.info(f"{output}: {summary}")
    if not writer.words:
        logger.warning(f"{output} is empty: no utterance has a word in its transcript")
