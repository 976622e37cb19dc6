"""How a model may use a feature."""

from dataclasses import dataclass
from typing import Any, Literal

ALONE = (0,)
WITH_NEIGHBOURS = (-1, 0, 1)


@dataclass(frozen=True)
class FeatureTemplate:
    feature: str
    """A name, or a pattern with `*`."""
    context: tuple[int, ...] = ALONE
    """The words, counted from the one being scored, whose value of the feature it sees."""
    scale: float = 1.0
    """Multiplies the feature, so that regularisation holds its weight back less."""
    hinges: int = 3
    """For a real feature: at how many quantiles its effect may bend."""
    bins: int | Literal["mdl"] = 0
    """For a real feature: cut it into so many bins of equal mass, or by the MDL rule, instead."""
    min_count: int = 2
    """For a categorical feature: how often a symbol must occur to be given weights."""


def templates_of(
    family: str, names: str, context: tuple[int, ...] = ALONE, **how: Any
) -> tuple[FeatureTemplate, ...]:
    return tuple(FeatureTemplate(f"{family}.{name}", context, **how) for name in names.split())
