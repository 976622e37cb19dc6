"""Features from a neural language model."""

from kaldi_cnerr.features.rescoring import rescore
from kaldi_cnerr.features.table import Aids, Table
from kaldi_cnerr.network import Networks


def extract(networks: Networks, aids: Aids) -> Table:
    if aids.neural is None:
        return {}
    table = rescore(networks, aids.neural, least_mass=0.01, most_rivals=4)
    if aids.ngram is not None:
        words = aids.ngram.hashes(networks.vocabulary, networks.words)
        table["lift"] = table["word"] - aids.ngram.look_up(words[None])[0]
    return table
