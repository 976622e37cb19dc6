"""Which features each kind of model uses. Ours were chosen by cross-validation."""

from fnmatch import filter as matching

from kaldi_cnerr.errors import InputError
from kaldi_cnerr.model.terms import WITH_NEIGHBOURS, Preset, Term, terms

_RESCORED = "posterior_acoustic posterior_half mean_gain"
_DEFAULT = (
    *terms("slot", "posterior stray_after", emphasis=3),
    *terms("slot", "null rivals", WITH_NEIGHBOURS),
    *terms("slot", "runner_up entropy stray_before first last utterance_posterior"),
    *terms("lattice", "posterior_half", WITH_NEIGHBOURS, emphasis=3),
    *terms("lattice", "depth", WITH_NEIGHBOURS),
    *terms("lattice", "posterior_acoustic posterior_graph stray_after", emphasis=2),
    *terms("lattice", "posterior_fifth posterior_by_neighbours"),
    *terms("lattice", "graph_cost acoustic_rate acoustic_excess"),
    *terms("word", "duration", WITH_NEIGHBOURS),
    *terms("word", "letters"),
    *terms("word", "pause", (0, 1)),
    *terms("phones", "duration", WITH_NEIGHBOURS),
    *terms("phones", "count hurried rival_similarity agreement count_by_posterior"),
    *terms("phones", "most_hurried most_drawn_out mean_stretch"),
    *terms("lexical", "word ending_* rival with_*", emphasis=2),
    *terms("ngram", "lift order", WITH_NEIGHBOURS),
    *terms("ngram", "word unigram bigram_lift next next_lift next_order rival_unigram best_gain"),
    *terms("ngram", _RESCORED, WITH_NEIGHBOURS, emphasis=2),
    *terms("neural", "word lift", WITH_NEIGHBOURS, emphasis=2),
    *terms("neural", "best_gain second_next"),
    *terms("neural", _RESCORED, WITH_NEIGHBOURS, emphasis=2),
    *terms("opinion", "*", WITH_NEIGHBOURS, emphasis=3),
    *terms("frames", "*"),
    *terms("listed", "*", WITH_NEIGHBOURS),
)
_PORTABLE = (
    *terms("slot", "posterior", WITH_NEIGHBOURS, emphasis=3),
    *terms("slot", "rivals", WITH_NEIGHBOURS),
    *terms(
        "slot", "runner_up null entropy stray_before stray_after first last utterance_posterior"
    ),
    *terms("lattice", "posterior_half", WITH_NEIGHBOURS, emphasis=3),
    *terms("lattice", "posterior_acoustic posterior_graph posterior_fifth depth"),
    *terms("word", "duration pause"),
    *terms("phones", "count duration hurried agreement"),
)


def _allauzen() -> dict[str, Preset]:
    """The cells of his table 1. His context is the neighbouring slots, not words."""
    presets = {}
    for suffix, side in ("", "own"), ("-context", "*"):
        binary = terms("allauzen", f"{side}_word {side}_is_*", hinges=0, min_count=1)
        real = terms("allauzen", f"{side}_posterior {side}_entropy", hinges=0)
        binned = terms("allauzen", f"{side}_posterior {side}_entropy", bins=20)
        for name, more in ("logistic", real), ("binary", ()), ("binned", binned), ("real", real):
            presets[f"allauzen-{name}{suffix}"] = Preset(
                binary + more, is_chain=name != "logistic", skips_fillers=True
            )
    return presets


def _bechet_favre() -> dict[str, Preset]:
    """The rows of their table 4, each adding to the one before."""
    posterior = terms("slot", "posterior", WITH_NEIGHBOURS, bins="mdl")
    lexical = (
        *posterior,
        *terms("lexical", "word", WITH_NEIGHBOURS, min_count=1),
        *terms("lexical", "length", min_count=1),
        *terms("ngram", "trigram_*", hinges=0),
    )
    syntax = (*lexical, *terms("syntax", "*", min_count=1))
    return {
        "bechet-favre-posterior": Preset(posterior),
        "bechet-favre-lexical": Preset(lexical, needs=("ngram",)),
        "bechet-favre-syntax": Preset(syntax, needs=("ngram", "syntax")),
    }


PRESETS = {
    "default": Preset(_DEFAULT),
    "portable": Preset(_PORTABLE),
    "posterior": Preset((Term("slot.posterior", hinges=5, emphasis=10),), is_chain=False),
    **_allauzen(),
    **_bechet_favre(),
}


def find_presets(pattern: str) -> list[str]:
    if not (names := matching(PRESETS, pattern)):
        raise InputError("--preset", f"{pattern!r} is unknown", f"Give one of {', '.join(PRESETS)}")
    return names
