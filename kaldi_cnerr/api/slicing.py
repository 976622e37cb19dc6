"""Cut some utterances out of a batch."""

from dataclasses import replace
from typing import Any

import numpy as np

from kaldi_cnerr.core.columns import columns_of
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.core.subsets import take_networks


def cut(scored: Scored, first: int, stop: int) -> Scored:
    """Utterances `first:stop`."""
    words = slice(*scored.networks.word_offsets[[first, stop]])
    chain = scored.posterior
    columns: dict[str, Any] = {name: c[words] for name, c in columns_of(scored).items()}
    if scored.entry_confidence is not None:
        entries = scored.networks.entry_offsets[scored.networks.slot_offsets[[first, stop]]]
        columns["entry_confidence"] = scored.entry_confidence[slice(*entries)]
    return replace(
        scored,
        networks=take_networks(scored.networks, np.arange(first, stop)),
        posterior=replace(chain, marginals=chain.marginals[words], messages=chain.messages[words]),
        **columns,
    )
