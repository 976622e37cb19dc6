"""Agreement with another recogniser's words and confidences."""

from copy import copy
from typing import TYPE_CHECKING

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.family import Family, Option
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

if TYPE_CHECKING:
    from kaldi_cnerr.features.opinion.comparison import SecondOpinion


class OpinionFeatures(Family):
    name = "opinion"
    templates = templates_of(name, "*", WITH_NEIGHBOURS, scale=3)
    options = (
        Option("second_opinion", "CTM", "another recogniser's words", comes_with_speech=True),
    )

    _other: "SecondOpinion"

    def for_corpus(self, corpus: Corpus) -> "OpinionFeatures":
        from kaldi_cnerr.features.opinion.comparison import SecondOpinion
        from kaldi_cnerr.readers.ctm import read_ctm

        bound = copy(self)
        bound._other = SecondOpinion(
            read_ctm(self.given["second_opinion"]), corpus.data, corpus.lang
        )
        return bound

    def extract(self, networks: ConfusionNetworks) -> Table:
        from kaldi_cnerr.features.opinion.comparison import compare

        return compare(networks, self._other)

    def conclude(self) -> dict[str, float]:
        self._other.report(self.saved.get("agreement"))
        agreement = self._other.agreement
        return {} if agreement is None else {"agreement": agreement}
