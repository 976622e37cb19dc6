"""Give the tasks, which read and score a corpus, one that is in memory and scored already."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.corpus.corpus import Corpus, repeats
from kaldi_cnerr.corpus.inputs import Input
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.readers.content import ReaderContext, ReadyNetworks


@dataclass(frozen=True, kw_only=True)
class _HeldInput(Input):
    batches: list[Scored]

    def blocks(self, context: ReaderContext) -> Generator[ReadyNetworks, None, None]:
        for batch in self.batches:
            yield ReadyNetworks(self.name, batch.networks)


class HeldCorpus(Corpus):
    def __init__(
        self, batches: list[Scored], lang: Lang | None, data: DataDir | None, reading: Reading
    ) -> None:
        source = _HeldInput("transcripts", [], None, None, batches=batches)
        super().__init__([source], lang, data, reading)
        self._batches = batches

    def judges_its_references(self, references: Mapping[str, list[str]]) -> bool:
        supplied: dict[str, list[str]] = {}
        for batch in self._batches:
            if batch.networks.supplied:
                supplied.update(zip(batch.networks.keys, batch.networks.sentences(), strict=True))
        return repeats(supplied, references)

    def warn_of_missing(self) -> None:
        """That was said when they were read, and a slice lacks the rest by choice."""


class HeldPredictor(Predictor):
    """Hands back the confidences that the batches have."""

    def __init__(self, batches: list[Scored], original: Predictor | None) -> None:
        super().__init__(posterior=True, any_recogniser=True)
        self._batches = {batch.networks.keys[0]: batch for batch in batches}
        if original is None:
            self.name = "the scorer's model"
        elif original.models:
            # With no path, since a report shows it.
            self.name = "the built-in model" if original.is_built_in else "the model"
            self.models = original.models

    def predict(self, networks: ConfusionNetworks, table: Table, errors_only: bool) -> Scored:
        return self._batches[networks.keys[0]]
