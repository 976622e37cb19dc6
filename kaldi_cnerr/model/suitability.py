"""Refuse input that a model cannot be right about."""

import threading
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.model.origin import CostScale, Origin, word_costs

_SAMPLED_WORDS = 20_000
_ENOUGH_WORDS = 200
"""Fewer words may all be easy ones."""
_NEXT_TO_NONE = 0.005
_CLOSED_VOCABULARY = 20
"""So few words, such as digits, may truly never be confused."""


class InputCheck:
    """Sees each batch, and then the end of the input. This one accepts anything."""

    def add(self, networks: ConfusionNetworks) -> None:
        pass

    def conclude(self) -> None:
        pass


@dataclass
class RecogniserCheck(InputCheck):
    """Holds input against what a model was trained on. Any thread may use it."""

    name: str
    model_name: str
    origins: list[Origin]
    _costs: dict[Origin, list[Floats]] = field(default_factory=dict)

    def add(self, networks: ConfusionNetworks) -> None:
        origin = Origin.of(networks)
        differences = [trained.difference(origin) for trained in self.origins]
        if all(differences):
            raise self._refusal(differences[0])
        costs = self._costs.setdefault(origin, [])
        if sum(map(len, costs)) < _SAMPLED_WORDS:
            costs.append(word_costs(networks))

    def conclude(self) -> None:
        for origin, batches in self._costs.items():
            costs = np.concatenate(batches)
            alike = [each.cost_scale for each in self.origins if not each.difference(origin)]
            known = [scale for scale in alike if scale]
            if known != alike or any(scale.has_size_of(costs) for scale in known):
                continue
            found = CostScale.of(costs)
            if found and all(found.is_unlike(scale, len(costs)) for scale in known):
                times = found.size / known[0].size
                raise self._refusal(f"other acoustic costs: these are {times:.2g} times their size")

    def _refusal(self, difference: str | None) -> InputError:
        cause = f"{self.model_name} was trained on {difference}"
        remedy = "Train a model on this recogniser's output, or give `any_recogniser`"
        return InputError(self.name, cause, remedy)


@dataclass
class EvidenceCheck(InputCheck):
    """The built-in model has only the posteriors to go by, so they must say something."""

    name: str
    _words: int = 0
    _contested: int = 0
    _spellings: set[str] = field(default_factory=set)
    _confidences: Counter[int] = field(default_factory=Counter)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, networks: ConfusionNetworks) -> None:
        posterior = networks.posterior[networks.word_entries]
        with self._lock:
            if networks.has_rivals:
                self._words += len(posterior)
                self._contested += int(np.count_nonzero(posterior < 1 - 1e-9))
                if len(self._spellings) <= _CLOSED_VOCABULARY:
                    self._spellings.update(networks.vocabulary.spell(np.unique(networks.words)))
            else:
                levels, counts = np.unique(np.rint(200 * posterior), return_counts=True)
                self._confidences.update(dict(zip(levels.tolist(), counts.tolist(), strict=True)))

    def conclude(self) -> None:
        is_telling = self._words >= _ENOUGH_WORDS and len(self._spellings) > _CLOSED_VOCABULARY
        if is_telling and self._contested <= _NEXT_TO_NONE * self._words:
            cause = f"only {self._contested:,} of its {self._words:,} words have a rival"
            raise self._refusal(
                cause, "Give the lattices as they were before lattice-1best or pruning"
            )
        if (words := self._confidences.total()) >= _ENOUGH_WORDS:
            ((level, count),) = self._confidences.most_common(1)
            if words - count <= _NEXT_TO_NONE * words:
                cause = f"{count:,} of its {words:,} words have the confidence {level / 200:.2f}"
                raise self._refusal(cause, "Give the recogniser's lattices or real confidences")

    def _refusal(self, cause: str, remedy: str) -> InputError:
        cause += ", which tells the built-in model nothing"
        return InputError(self.name, cause, f"{remedy}, or train a model on input like this")
