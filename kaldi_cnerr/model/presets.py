"""Which features a model uses, and how."""

from dataclasses import dataclass

ALONE = (0,)
WITH_NEIGHBOURS = (-1, 0, 1)


@dataclass(frozen=True)
class Term:
    feature: str
    """A name, or a pattern with `*`."""
    context: tuple[int, ...] = WITH_NEIGHBOURS
    """The words, counted from the one being scored, whose value of the feature it sees."""
    hinges: int = 3
    """For a real feature: at how many quantiles its effect may bend."""
    min_count: int = 5
    """For a categorical feature: how often a symbol must occur to be given weights."""
    emphasis: float = 1.0
    """Multiplies the feature, so that regularisation holds its weight back less."""


@dataclass(frozen=True)
class Preset:
    terms: tuple[Term, ...]
    """Those that an input cannot give are left out."""


def _terms(family: str, names: str, **how: object) -> tuple[Term, ...]:
    return tuple(Term(f"{family}.{name}", **how) for name in names.split())  # type: ignore[arg-type]


_ANY_LANGUAGE = (
    *_terms("slot", "posterior", emphasis=3),
    *_terms("slot", "runner_up null entropy rivals stray_before stray_after"),
    *_terms("slot", "first last utterance_posterior", context=ALONE),
    *_terms("lattice", "posterior_half", emphasis=3),
    *_terms("lattice", "posterior_fifth posterior_acoustic posterior_graph depth"),
    *_terms("word", "duration pause phones phone_duration rival_similarity"),
)

PRESETS = {
    "default": Preset(
        (
            *_ANY_LANGUAGE,
            *_terms("lattice", "graph_cost acoustic_rate acoustic_excess"),
            *_terms("word", "identity letters"),
            Term("listed.*"),
        )
    ),
    "portable": Preset(_ANY_LANGUAGE),
}
