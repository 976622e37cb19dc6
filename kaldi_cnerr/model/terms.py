"""How a model may use a feature."""

from dataclasses import dataclass
from typing import Any, Literal

ALONE = (0,)
WITH_NEIGHBOURS = (-1, 0, 1)


@dataclass(frozen=True)
class Term:
    feature: str
    """A name, or a pattern with `*`."""
    context: tuple[int, ...] = ALONE
    """The words, counted from the one being scored, whose value of the feature it sees."""
    emphasis: float = 1.0
    """Multiplies the feature, so that regularisation holds its weight back less."""
    hinges: int = 3
    """For a real feature: at how many quantiles its effect may bend."""
    bins: int | Literal["mdl"] = 0
    """For a real feature: cut it into so many bins of equal mass, or by the MDL rule, instead."""
    min_count: int = 2
    """For a categorical feature: how often a symbol must occur to be given weights."""


@dataclass(frozen=True)
class Preset:
    terms: tuple[Term, ...]
    """Those that an input cannot give are left out."""
    needs: tuple[str, ...] = ()
    """Families that must not be left out."""
    is_chain: bool = True
    """If false, words are independent, and the CRF is a logistic regression."""
    skips_fillers: bool = False
    """Whether fillers and hesitations are only context."""

    @property
    def features(self) -> list[str]:
        return [term.feature for term in self.terms]


def terms(
    family: str, names: str, context: tuple[int, ...] = ALONE, **how: Any
) -> tuple[Term, ...]:
    return tuple(Term(f"{family}.{name}", context, **how) for name in names.split())
