"""What the scores of an SLF lattice and the scales in its header come to, as Kaldi's two costs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.readers.htk_fields import Section

POCKETSPHINX_SCALE, POCKETSPHINX_LMWT = 20, 9.5
"""Its `p=` divides the acoustic scores by the first, but its best path by the second."""

_SCALES = {
    "l": ("lmscale", 1),
    "n": ("ngscale", 1),
    "a": ("acscale", 1),
    "r": ("prscale", 1),
    "ds": ("duscale", 0),
} | {f"x{number}": (f"x{number}scale", 0) for number in range(1, 10)}
"""Each score's scale in the header, and its default in SRILM, which defines more than HTK does."""
_WEIGHTS = {"wdpenalty", *(name for name, _ in _SCALES.values())}


class Costs(NamedTuple):
    graph: Floats
    acoustic: Floats
    scales: tuple[float, float] | None
    """The LM weight and insertion penalty that go with them, if the lattice says."""


@dataclass(frozen=True)
class Scores:
    header: dict[str, bytes]
    nodes: Section
    links: Section
    source: Column
    target: Column
    word_node: Column
    """Per link: the node whose word and scores stand in for any that it lacks."""

    def costs(self, is_pocketsphinx: bool) -> Costs:
        has_lm = self._has("l") or self._has("n")
        if has_lm or not self._has("p") or (self._has("a") and not self.links.has("p")):
            return self._from_likelihoods()
        posterior = self._posteriors()
        leaving = np.bincount(self.source, posterior)[self.source]
        graph = -np.log(posterior / leaving.clip(1e-300))
        if not is_pocketsphinx:
            return Costs(graph, np.zeros(len(graph)), None)
        acoustic = self._cost("a")
        return Costs(graph - acoustic / POCKETSPHINX_SCALE, acoustic, (POCKETSPHINX_LMWT, 0.0))

    def _from_likelihoods(self) -> Costs:
        scale = {field: float(self.header.get(*_SCALES[field])) for field in _SCALES}
        if "ngscale" not in self.header:
            # The n-gram's score is then the language model's, or just a part of it.
            scale["n"] = 0 if self._has("l") else scale["l"]
        used = [field for field in _SCALES if scale[field] and self._has(field)]
        lmwt = next((scale[field] for field in used if field in ("l", "n")), scale["l"] or 1.0)
        if not 1e-3 <= lmwt <= 1e6:
            raise FormatError(f"the language model's scale is {lmwt:g}")
        graph, acoustic = np.zeros((2, len(self.links)))
        for field in used:
            if field in ("l", "n"):
                graph += scale[field] / lmwt * self._cost(field)
            else:
                acoustic += scale[field] * self._cost(field)
        # Converters from Kaldi write unscaled costs and no weights, leaving them to the reader.
        if _WEIGHTS.isdisjoint(self.header):
            return Costs(graph, acoustic, None)
        return Costs(graph, acoustic, (lmwt, self._wip(lmwt)))

    def _wip(self, lmwt: float) -> float:
        penalty = float(self.header.get("wdpenalty", 0))
        is_logarithm = self._base == 0 and penalty <= 0  # It cannot be a probability.
        cost = -penalty if is_logarithm else float(self._as_cost(np.array(penalty)))
        if not abs(wip := cost / lmwt + 0.0) <= 1e3:
            raise FormatError(f"wdpenalty is {penalty:g}")
        return wip

    def _posteriors(self) -> Floats:
        """Of the links. HTK writes logarithms, and the others do not."""
        written = (self.links if self.links.has("p") else self.nodes).numbers("p")
        are_logarithms = (written < 0).any() or not written.any()
        posterior = np.exp(-self._as_cost(written)) if are_logarithms else written
        if self.links.has("p"):
            return posterior
        is_only_way_in = np.bincount(self.target)[self.target] == 1
        is_only_way_out = np.bincount(self.source)[self.source] == 1
        if not (is_only_way_in | is_only_way_out).all():
            raise FormatError(
                "has no scores but its nodes' p=, which do not fix those of its links"
            )
        return np.where(is_only_way_in, posterior[self.target], posterior[self.source])

    def _has(self, field: str) -> bool:
        return self.links.has(field) or self.nodes.has(field)

    def _cost(self, field: str) -> Floats:
        certain = 1.0 if self._base == 0 else 0.0
        on_node = self.nodes.numbers(field, certain)[self.word_node]
        return self._as_cost(self.links.numbers(field, on_node))

    def _as_cost(self, scores: Floats) -> Floats:
        return -np.log(scores) if self._base == 0 else -scores * math.log(self._base)

    @property
    def _base(self) -> float:
        """Of the logarithms; 0 if the scores are plain probabilities."""
        if (base := float(self.header.get("base", math.e))) < 0 or base == 1:
            raise FormatError(f"base is {base:g}")
        return base
