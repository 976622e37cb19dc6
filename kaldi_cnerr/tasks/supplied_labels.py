"""The spelling in which supplied words are held against references."""

from functools import lru_cache
from itertools import chain

from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.scoring.case import is_prose


def to_label(networks: ConfusionNetworks, labeller: Labeller) -> ConfusionNetworks:
    """Plainly, unless the references have punctuation too."""
    return networks.plainly() if networks.supplied and not _has_prose(labeller) else networks


@lru_cache(maxsize=1)
def _has_prose(labeller: Labeller) -> bool:
    return is_prose(chain.from_iterable(labeller.references.words.values()))
