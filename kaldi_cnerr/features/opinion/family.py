"""Agreement with other recognisers' words, confidences and rivals."""

from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

from kaldi_cnerr.core.errors import InputError, counted
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.family import Family, Option, OptionValues, Saved
from kaldi_cnerr.features.table import Table
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of
from kaldi_cnerr.features.witness import Witness

if TYPE_CHECKING:
    from kaldi_cnerr.features.opinion.ctm_opinion import CtmOpinion
    from kaldi_cnerr.features.opinion.network_opinion import NetworkOpinion
    from kaldi_cnerr.features.opinion.same_speech import SameSpeech

_KEPT_SETTINGS = ("lmwt", "wip")
"""An opinion's lattices are weighed in scoring as they were in training."""


class _Opinion(NamedTuple):
    suffix: str
    """Of its features and figures: none for the first, and then _2, _3 and so on."""
    source: "CtmOpinion | NetworkOpinion"
    check: "SameSpeech"


class OpinionFeatures(Family):
    name = "opinion"
    templates = templates_of(name, "*", WITH_NEIGHBOURS, scale=3)
    options = (
        Option(
            "second_opinion",
            "INPUT",
            "another recogniser's output, in any input format; may be repeated",
            comes_with_speech=True,
            is_repeatable=True,
        ),
        Option(
            "second_lang",
            "DIR",
            "the lang directory of all the second opinions, or of each in turn (else --lang)",
            to_apply=True,
            is_repeatable=True,
        ),
    )

    _opinions: list[_Opinion]

    def __init__(self, saved: Saved, options: OptionValues) -> None:
        super().__init__(saved, options)
        count, trained = len(options["second_opinion"]), saved.get("count", 1)
        if count != trained:
            cause = f"the model was trained with {counted(trained, 'opinion')}, not {count}"
            remedy = "Give the same recognisers', in the same order"
            raise InputError("`second_opinion`", cause, remedy)
        langs: list[Any] = list(options.get("second_lang", [None]))
        if len(langs) not in (1, count):
            cause = f"is given {len(langs)} times, for {counted(count, 'second opinion')}"
            raise InputError("`second_lang`", cause, "Give one for all, or one for each")
        self._langs = langs * count if len(langs) == 1 else langs

    @classmethod
    def prepare(cls, options: OptionValues) -> Saved:
        return {"count": len(options["second_opinion"])}

    def for_corpus(self, corpus: Corpus) -> "OpinionFeatures":
        from kaldi_cnerr.features.opinion.opening import open_opinion
        from kaldi_cnerr.features.opinion.same_speech import SameSpeech

        bound = copy(self)
        bound._opinions = []
        for index, name in enumerate(self.given["second_opinion"]):
            suffix = f"_{index + 1}" if index else ""
            kept = (key for key in _KEPT_SETTINGS if key + suffix in self.saved)
            settings = {key: self.saved[key + suffix] for key in kept}
            check = SameSpeech(
                name,
                "Give all of its output for the same speech, and `data` if it is by recording",
                "Give output for the same speech, spelled as the decode is, and `second_lang` if "
                "its ids are not those of `lang`",
            )
            source = open_opinion(name, self._langs[index], corpus, settings)
            bound._opinions.append(_Opinion(suffix, source, check))
        return bound

    def extract(self, networks: ConfusionNetworks) -> Table:
        from kaldi_cnerr.features.opinion.comparison import compare

        return {
            name + suffix: column
            for suffix, source, check in self._opinions
            for name, column in compare(networks, source.witness(networks.keys), check).items()
        }

    def witnesses(self, networks: ConfusionNetworks) -> dict[str, Witness]:
        return {
            f"words{each.suffix}": each.source.witness(networks.keys) for each in self._opinions
        }

    def conclude(self) -> dict[str, float]:
        figures = {}
        for suffix, source, check in self._opinions:
            if (agreement := check.conclude(self.saved.get(f"agreement{suffix}"))) is not None:
                figures[f"agreement{suffix}"] = agreement
            if source.options:
                figures |= {key + suffix: getattr(source.options, key) for key in _KEPT_SETTINGS}
        return figures
