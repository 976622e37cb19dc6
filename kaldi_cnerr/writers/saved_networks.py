"""Save networks whole, for `readers.saved_networks`."""

from dataclasses import asdict
from typing import BinaryIO

import numpy as np

from kaldi_cnerr.core.columns import Column, columns_of, ints
from kaldi_cnerr.core.container import write_container
from kaldi_cnerr.core.networks import ConfusionNetworks, Pronunciations
from kaldi_cnerr.readers.saved_networks import KIND, VERSION


def write_networks(stream: BinaryIO, networks: ConfusionNetworks) -> None:
    used, word = np.unique(networks.word, return_inverse=True)
    spoken = networks.pronunciations
    meta: dict[str, object] = {
        "keys": networks.keys,
        "spellings": networks.vocabulary.spell(used),
        "fillers": sorted(networks.vocabulary.fillers),
        "frame_shift": networks.frame_shift,
        "transition_model": networks.transition_model,
        "tracks": networks.tracks,
        "has_rivals": networks.has_rivals,
        "times_are_exact": networks.times_are_exact,
        "phones": spoken and spoken.names,
        "settings": networks.options and asdict(networks.options),
    }
    if supplied := networks.supplied:
        meta["supplied"] = {
            "decode_has_rivals": supplied.decode_has_rivals,
            "spellings": supplied.plain.spell(used),
            "is_planted": supplied.is_planted,
        }
    arrays = _columns("networks.", networks) | {"networks.word": ints(word)}
    arrays |= {f"evidence.{name}": column for name, column in networks.evidence.items()}
    if spoken:
        arrays |= _columns("phones.", spoken)
    write_container(stream, KIND, VERSION, meta, arrays)


def _columns(prefix: str, record: ConfusionNetworks | Pronunciations) -> dict[str, Column]:
    return {prefix + name: column for name, column in columns_of(record).items()}
