"""Write one self-contained HTML page for reviewing and correcting transcripts.

With --data, 'text' adds the true errors and figures, and 'wav.scp' adds playback.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.tasks.report import Limits, check_libraries, write_report

EXAMPLE = "kaldi-cnerr report exp/chain/decode_test --lang data/lang --data data/test -o test.html"


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser)
    common.add_predictor(parser)
    common.add_threshold(parser)
    group = parser.add_argument_group("the page's size", "Figures always cover all the input.")
    group.add_argument(
        "--max-utterances", type=common.count, default=1000, metavar="N", help="to show (1000)"
    )
    group.add_argument("--max-words", type=common.count, default=40000, metavar="N", help="(40000)")
    group.add_argument(
        "--audio-mb",
        type=common.amount,
        default=20,
        metavar="MB",
        help="room for audio, or 0 (20)",
    )
    group.add_argument(
        "--sample",
        action="store_true",
        help="fill the page at random, not by doubt, as references for a threshold need",
    )
    parser.add_argument("-o", "--output", required=True, metavar="HTML", help="a file, or -")


def run(arguments: Namespace) -> None:
    check_libraries()
    limits = Limits(
        arguments.max_utterances, arguments.max_words, arguments.audio_mb, arguments.sample
    )
    predictor, corpus = common.predictor_of(arguments), common.corpus_of(arguments)
    write_report(
        predictor,
        corpus,
        arguments.output,
        limits,
        arguments.threshold,
        arguments.model,
        arguments.run_wav_commands,
    )
