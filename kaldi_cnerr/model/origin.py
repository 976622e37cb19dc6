"""What a model was trained on, so that it can refuse input that it cannot be right about."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.networks import ConfusionNetworks

_SHIFT_TOLERANCE = 0.04
_FEWEST_WORDS = 5
_LIMITS = ((200, 1.85), (10, 3.5), (0, 6.0))
"""From so many words up, how many times larger or smaller the costs may be. One recogniser's have
differed by up to 1.5 times between kinds of speech, and 5 times in an utterance of a few words."""


@dataclass(frozen=True)
class CostScale:
    """Of words' acoustic costs per second, once they are divided by the LM weight."""

    size: float
    spread: float

    @staticmethod
    def of(words: Floats) -> "CostScale | None":
        """From rows of `word_costs`."""
        if len(words) < _FEWEST_WORDS:
            return None
        costs, seconds = words.T
        low, high = np.quantile(costs / seconds, [0.25, 0.75]).tolist()
        scale = CostScale(_size(words), high - low)
        return scale if scale.size > 0 and scale.spread > 0 else None

    def has_size_of(self, words: Floats) -> bool:
        """A quick test that spares most input the finding of its spread."""
        limit = _limit(len(words))
        return len(words) > 0 and 1 / limit <= _size(words) / self.size <= limit

    def is_unlike(self, trained: "CostScale", words: int) -> bool:
        """Scaling moves both figures. Few words vary more, and so must differ more."""
        ratios = self.size / trained.size, self.spread / trained.spread
        limit = _limit(words)
        return min(ratios) > limit or max(ratios) < 1 / limit


def _size(words: Floats) -> float:
    costs, seconds = words.T.tolist()
    return abs(math.fsum(costs) / math.fsum(seconds))


def _limit(words: int) -> float:
    return next(times for fewest, times in _LIMITS if words >= fewest)


@dataclass(frozen=True)
class Origin:
    """A recogniser, and the form in which its output came. None is "not known"."""

    kind: str
    transition_model: str | None = None
    frame_shift: float | None = None
    phones: tuple[str, ...] = ()
    """Their names by id, as the model knows them."""
    cost_scale: CostScale | None = None
    transcript: str | None = None
    """If the words were not the decode's own: "supplied", or "planted" for planted errors."""

    @staticmethod
    def of(networks: ConfusionNetworks) -> "Origin":
        phones = tuple(networks.pronunciations.names) if networks.pronunciations else ()
        origin = Origin(_kind_of(networks), networks.transition_model, networks.frame_shift, phones)
        if supplied := networks.supplied:
            return replace(origin, transcript="planted" if supplied.is_planted else "supplied")
        return origin

    def difference(self, other: "Origin") -> str | None:
        """How some input differs from this, the training data, as a clause. Costs aside."""
        if self.kind != other.kind:
            return f"{self.kind}, and this input is {other.kind}"
        models = self.transition_model, other.transition_model
        if all(models) and models[0] != models[1]:
            return "another recogniser, whose final.mdl has other states or transitions"
        ours, theirs = self.frame_shift, other.frame_shift
        if ours and theirs and not math.isclose(ours, theirs, rel_tol=_SHIFT_TOLERANCE):
            return f"frames of {ours:g} s, and this input has frames of {theirs:g} s"
        return None

    def with_own_phone_names(self, networks: ConfusionNetworks) -> ConfusionNetworks:
        """One lang directory may have a `phones.txt` that another of the same recogniser lacks."""
        spoken = networks.pronunciations
        if spoken is None or not self.transition_model:
            return networks
        if self.transition_model != networks.transition_model or tuple(spoken.names) == self.phones:
            return networks
        names = [*self.phones, *spoken.names[len(self.phones) :]]
        return replace(networks, pronunciations=replace(spoken, names=names))


def word_costs(networks: ConfusionNetworks) -> Floats:
    """A row for each word that has them: its acoustic cost, and its duration."""
    if "acoustic_cost" not in networks.evidence:
        return np.zeros((0, 2))
    entries = networks.word_entries
    seconds = networks.end[entries] - networks.start[entries]
    return np.column_stack((networks.evidence["acoustic_cost"][entries], seconds))[seconds > 0]


def _kind_of(networks: ConfusionNetworks) -> str:
    if not (networks.supplied.decode_has_rivals if networks.supplied else networks.has_rivals):
        return "one-best words"
    if not networks.evidence:
        return "confusion networks"
    if networks.pronunciations:
        return "word-aligned Kaldi lattices"
    if networks.frame_shift:
        return "Kaldi lattices with no final.mdl or word boundaries to align them"
    return "word lattices"
