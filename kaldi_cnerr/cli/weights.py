"""Write a confidence for each lattice frame, for Kaldi's --deriv-weights-scp.

A word's frames get its confidence, and other frames the probability that no word is missing there.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr weights exp/chain/decode_unsup --lang data/lang --model model -o weights.ark"


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    reading.add_scorer(parser)
    parser.add_argument(
        "-o", "--output", required=True, metavar="ARK", help="x.ark, with x.scp; or a wspecifier"
    )


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.pipeline.weighting import write_weights

    scorer = reading.scorer_of(arguments)
    write_weights(reading.corpus_of(arguments), scorer, arguments.output)
