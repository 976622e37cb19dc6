"""Which features each kind of model uses. Ours were chosen by cross-validation."""

import fnmatch

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.registry import FAMILIES
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, FeatureTemplate, templates_of


@record
class Preset:
    templates: tuple[FeatureTemplate, ...]
    """Those that an input cannot give are left out."""
    needs: tuple[str, ...] = ()
    """Families that must not be left out."""
    is_chain: bool = True
    """If false, words are independent, and the CRF is a logistic regression."""
    skips_fillers: bool = False
    """Whether fillers and hesitations are only context."""
    starts_from_built_in: bool = False


_PORTABLE = (
    *templates_of("slot", "posterior", WITH_NEIGHBOURS, scale=3),
    *templates_of("slot", "rivals", WITH_NEIGHBOURS),
    *templates_of(
        "slot", "runner_up null entropy stray_before stray_after first last utterance_posterior"
    ),
    *templates_of("lattice", "posterior_half", WITH_NEIGHBOURS, scale=3),
    *templates_of("lattice", "posterior_acoustic posterior_graph posterior_fifth depth"),
    *templates_of("word", "duration pause"),
    *templates_of("phones", "count duration hurried agreement"),
)


def _allauzen() -> dict[str, Preset]:
    """The cells of his table 1. His context is the neighbouring slots, not words."""
    presets = {}
    for suffix, side in ("", "own"), ("-context", "*"):
        binary = templates_of("allauzen", f"{side}_word {side}_is_*", hinges=0, min_count=1)
        real = templates_of("allauzen", f"{side}_posterior {side}_entropy", hinges=0)
        binned = templates_of("allauzen", f"{side}_posterior {side}_entropy", bins=20)
        for name, more in ("logistic", real), ("binary", ()), ("binned", binned), ("real", real):
            presets[f"allauzen-{name}{suffix}"] = Preset(
                binary + more, is_chain=name != "logistic", skips_fillers=True
            )
    return presets


def _bechet_favre() -> dict[str, Preset]:
    """The rows of their table 4, each adding to the one before."""
    posterior = templates_of("slot", "posterior", WITH_NEIGHBOURS, bins="mdl")
    lexical = (
        *posterior,
        *templates_of("lexical", "word", WITH_NEIGHBOURS, min_count=1),
        *templates_of("lexical", "length", min_count=1),
        *templates_of("ngram", "trigram_*", hinges=0),
    )
    syntax = (*lexical, *templates_of("syntax", "*", min_count=1))
    return {
        "bechet-favre-posterior": Preset(posterior),
        "bechet-favre-lexical": Preset(lexical, needs=("ngram",)),
        "bechet-favre-syntax": Preset(syntax, needs=("ngram", "syntax")),
    }


_FIXED = {
    "portable": Preset(_PORTABLE, starts_from_built_in=True),
    "posterior": Preset((FeatureTemplate("slot.posterior", hinges=5, scale=10),), is_chain=False),
    **_allauzen(),
    **_bechet_favre(),
}


def _default() -> Preset:
    """Each family says how its own features are used."""
    chosen: list[FeatureTemplate] = []
    for family in FAMILIES.values():
        if family.templates is None:
            chosen += templates_of(family.name, "*", WITH_NEIGHBOURS)
        else:
            chosen += family.templates
    return Preset(tuple(chosen), starts_from_built_in=True)


def find_presets(pattern: str) -> dict[str, Preset]:
    presets = {"default": _default(), **_FIXED}
    if not (names := fnmatch.filter(presets, pattern)):
        raise InputError("`preset`", f"{pattern!r} is unknown", f"Give one of {', '.join(presets)}")
    return {name: presets[name] for name in names}
