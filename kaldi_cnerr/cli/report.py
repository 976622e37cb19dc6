"""Write one self-contained HTML page for reviewing transcripts.

With --data, 'text' adds the true errors and figures, and 'wav.scp' adds playback.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr report exp/chain/decode_test --lang data/lang --data data/test -o test.html"


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    reading.add_scorer(parser)
    reading.add_threshold(parser)
    group = parser.add_argument_group("the page's size", "Figures always cover all the input.")
    group.add_argument(
        "--max-utterances", type=reading.count, default=1000, metavar="N", help="to show (1000)"
    )
    group.add_argument(
        "--max-words", type=reading.count, default=40000, metavar="N", help="(40000)"
    )
    group.add_argument(
        "--audio-mb",
        type=reading.amount,
        default=20,
        metavar="MB",
        help="room for audio, or 0 (20)",
    )
    parser.add_argument("-o", "--output", required=True, metavar="HTML", help="a file, or -")


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.pipeline.reporting import Limits, check_libraries, write_report

    check_libraries()
    limits = Limits(arguments.max_utterances, arguments.max_words, arguments.audio_mb)
    scorer, corpus = reading.scorer_of(arguments), reading.corpus_of(arguments)
    write_report(scorer, corpus, arguments.output, limits, arguments.threshold, arguments.model)
