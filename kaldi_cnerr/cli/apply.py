"""Write a CTM with a confidence for each word.

With --data holding a 'segments' file, ids and times are the recording's.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr apply exp/chain/decode_test --lang data/lang --model model -o test.ctm"


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    reading.add_scorer(parser)
    parser.add_argument(
        "--drop-noise",
        action="store_true",
        help="leave out words made of silence and noise phones, such as <UNK>",
    )
    parser.add_argument("-o", "--output", required=True, metavar="CTM", help="a file, or -")


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.pipeline.applying import write_ctm
    from kaldi_cnerr.writers.ctm import CtmWords

    scorer = reading.scorer_of(arguments)
    corpus = reading.corpus_of(arguments)
    write_ctm(
        scorer.stream(corpus, CtmWords.of), arguments.output, corpus.data, arguments.drop_noise
    )
