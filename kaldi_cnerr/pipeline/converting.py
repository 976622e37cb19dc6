"""Write a corpus's networks out."""

from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.writers.output import open_output
from kaldi_cnerr.writers.saved_networks import write_networks


def save_networks(corpus: Corpus, output: str) -> None:
    with open_output(output) as stream:
        for settings, networks in corpus.sweep(lambda networks: networks):
            write_networks(stream, networks, settings)
