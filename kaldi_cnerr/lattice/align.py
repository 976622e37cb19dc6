"""Word alignment of a block of lattices."""

from dataclasses import replace

from kaldi_cnerr.core.columns import Ints
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.phones import TransitionModel, find_phone_starts
from kaldi_cnerr.lattice.silence_labels import without_silence_labels
from kaldi_cnerr.lattice.sorting import sort_lattices
from kaldi_cnerr.lattice.word_alignment import WordSpans, cut_into_words


def align_words(
    lattices: Lattices,
    transition_ids: Ints,
    model: TransitionModel,
    lexicon: Lexicon,
    acoustic_scale: float,
) -> WordSpans:
    """Align sorted lattices, whose ids must lie within the model and the lexicon."""
    starts = find_phone_starts(lattices, transition_ids, model, lexicon.places)
    lattices = without_silence_labels(lattices, starts, lexicon)
    aligned = cut_into_words(lattices, starts, lexicon, acoustic_scale)
    return replace(aligned, lattices=sort_lattices(aligned.lattices))
