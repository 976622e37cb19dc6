"""Agreement with another recogniser's words and confidences."""

from copy import copy
from typing import TYPE_CHECKING

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.family import Family, Option
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of

if TYPE_CHECKING:
    from kaldi_cnerr.features.opinion.ctm_opinion import CtmOpinion
    from kaldi_cnerr.features.opinion.same_speech import SameSpeech


class OpinionFeatures(Family):
    name = "opinion"
    templates = templates_of(name, "*", WITH_NEIGHBOURS, scale=3)
    options = (
        Option("second_opinion", "CTM", "another recogniser's words", comes_with_speech=True),
    )

    _other: "CtmOpinion"
    _check: "SameSpeech"

    def for_corpus(self, corpus: Corpus) -> "OpinionFeatures":
        from kaldi_cnerr.features.opinion.ctm_opinion import CtmOpinion
        from kaldi_cnerr.features.opinion.same_speech import SameSpeech
        from kaldi_cnerr.readers.ctm import read_ctm

        bound, ctm = copy(self), read_ctm(self.given["second_opinion"])
        bound._other = CtmOpinion(ctm, corpus.data, corpus.lang)
        bound._check = SameSpeech(
            ctm.path,
            "Give a whole CTM of the same speech, and `data` if it is by recording",
            "Give a CTM of the same speech, spelled as the decode is or in `lang`'s ids",
        )
        return bound

    def extract(self, networks: ConfusionNetworks) -> Table:
        from kaldi_cnerr.features.opinion.comparison import compare

        return compare(networks, self._other.witness(networks.keys), self._check)

    def conclude(self) -> dict[str, float]:
        agreement = self._check.conclude(self.saved.get("agreement"))
        return {} if agreement is None else {"agreement": agreement}
