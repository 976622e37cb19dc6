"""Give each word a confidence, and write a CTM or JSON Lines.

With --data holding a 'segments' file, ids and times are the recording's.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.tasks.apply import apply

EXAMPLE = "kaldi-cnerr apply exp/chain/decode_test --lang data/lang --model model -o test.ctm"

_MAX_NBEST = 1000


def _nbest(text: str) -> int:
    if not text.isdecimal() or int(text) > _MAX_NBEST:
        raise ArgumentTypeError(f"{text} is not a whole number from 0 to {_MAX_NBEST}")
    return int(text)


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser)
    common.add_predictor(parser)
    parser.add_argument(
        "--format",
        choices=("ctm", "jsonl", "collapsed"),
        default="ctm",
        help="'jsonl' adds rivals, deletions and error segments; 'collapsed' is a Kaldi text "
        "with each segment as one token (ctm)",
    )
    common.add_threshold(parser)
    parser.add_argument(
        "--nbest",
        type=_nbest,
        default=0,
        metavar="N",
        help="in jsonl, the N best segmentations, up to 1000",
    )
    parser.add_argument(
        "--drop-noise",
        action="store_true",
        help="in a CTM, leave out words made of silence and noise phones, such as <UNK>",
    )
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a file, or -")


def run(arguments: Namespace) -> None:
    common.check_format(arguments, drop_noise="ctm", nbest="jsonl")
    predictor = common.predictor_of(arguments)
    apply(
        common.corpus_of(arguments),
        predictor,
        arguments.output,
        arguments.format,
        drop_noise=arguments.drop_noise,
        threshold=arguments.threshold,
        nbest=arguments.nbest,
    )
