"""Write a confidence for each lattice frame, for Kaldi's --deriv-weights-scp.

A word's frames get its confidence, and other frames the probability that no word is missing there.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.tasks.weights import write_weights

EXAMPLE = "kaldi-cnerr weights exp/chain/decode_unsup --lang data/lang --model model -o weights.ark"


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser)
    common.add_predictor(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="ARK", help="x.ark, with x.scp; or a wspecifier"
    )


def run(arguments: Namespace) -> None:
    predictor = common.predictor_of(arguments)
    write_weights(common.corpus_of(arguments), predictor, arguments.output)
