"""Whether confidences can be added up into an error rate, or only rank the words."""

from kaldi_cnerr.network import Networks
from kaldi_cnerr.pipeline.applying import Scorer


def is_calibrated(scorer: Scorer, networks: Networks) -> bool:
    """The built-in model has not seen this recogniser, and a lattice's posteriors are too sure.

    One-best input brings its own confidences, perhaps from `apply`, and is taken at its word.
    """
    if scorer.models:
        return not scorer.is_built_in
    return not networks.has_rivals
