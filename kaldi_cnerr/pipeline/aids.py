"""The aids that come with the speech rather than with the model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from kaldi_cnerr.features.table import Aids
from kaldi_cnerr.pipeline.corpus import Corpus

OPTION_OF_FAMILY = {
    "ngram": "lm",
    "neural": "neural_lm",
    "syntax": "syntax",
    "listed": "word_feats",
    "opinion": "second_opinion",
    "frames": "frame_features",
}


@dataclass(frozen=True)
class Companions:
    second_opinion: str | Path | None = None
    frame_features: str | Path | None = None

    @contextmanager
    def added_to(
        self, aids: Aids, corpus: Corpus, usual_agreement: float | None = None
    ) -> Iterator[Aids]:
        """Afterwards, check that the second opinion was of this speech."""
        if self.frame_features is not None:
            from kaldi_cnerr.features.frames import FrameFeatures

            aids = replace(aids, frames=FrameFeatures(str(self.frame_features)))
        if self.second_opinion is not None:
            from kaldi_cnerr.features.opinion import SecondOpinion
            from kaldi_cnerr.readers.ctm import read_ctm

            opinion = SecondOpinion(read_ctm(self.second_opinion), corpus.data, corpus.lang)
            aids = replace(aids, opinion=opinion)
        yield aids
        if aids.opinion:
            aids.opinion.report(usual_agreement)
