"""Measure anyone's CTMs against references, aligning as 'sclite -F -D' does.

Several CTMs are set side by side, with intervals from resampling the speakers.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli.arguments import add_accept_error
from kaldi_cnerr.scoring.characters import UNITS
from kaldi_cnerr.tasks.score import compare
from kaldi_cnerr.writers.scores import scores_as_json, scores_as_table

EXAMPLE = "kaldi-cnerr score test.ctm --ref data/test/text"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ctms", nargs="+", metavar="CTM")
    parser.add_argument("--ref", metavar="FILE", help="a Kaldi text or an STM (else --data's text)")
    parser.add_argument("--data", metavar="DIR", help="a data directory: speakers and segments")
    parser.add_argument(
        "--mode",
        choices=("all", "present"),
        default="all",
        help="'present' leaves out references that have no hypothesis (all)",
    )
    parser.add_argument(
        "--unit",
        choices=UNITS,
        default="word",
        help="'char' counts characters, as sclite's -c NOASCII (word)",
    )
    case = parser.add_mutually_exclusive_group()
    case.add_argument("--case-sensitive", action="store_true", default=None, help="as sclite's -s")
    case.add_argument(
        "--fold-case",
        dest="case_sensitive",
        action="store_false",
        default=None,
        help="even if words differ by it",
    )
    cut = parser.add_mutually_exclusive_group()
    cut.add_argument("--threshold", type=float, default=0.5, help="flag words below it (0.5)")
    cut.add_argument(
        "--precision",
        type=float,
        help="find the threshold for this precision of errors: the share of flagged words "
        "that are wrong, from 0 to 1",
    )
    cut.add_argument(
        "--recall",
        type=float,
        help="find the threshold for this recall of errors: the share of wrong words "
        "that are flagged, from 0 to 1",
    )
    add_accept_error(cut)
    parser.add_argument("--by-speaker", action="store_true", help="add each speaker's figures")
    parser.add_argument("--segments", action="store_true", help="add the figures of error segments")
    parser.add_argument("--intervals", action="store_true", help="give intervals for one CTM too")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    scores = compare(
        arguments.ctms,
        arguments.ref,
        segments=arguments.segments,
        intervals=arguments.intervals or len(arguments.ctms) > 1,
        data=arguments.data,
        mode=arguments.mode,
        unit=arguments.unit,
        case_sensitive=arguments.case_sensitive,
        threshold=arguments.threshold,
        precision=arguments.precision,
        recall=arguments.recall,
        accept_error=arguments.accept_error,
        by_speaker=arguments.by_speaker,
    )
    if arguments.json:
        print(scores_as_json(arguments.ctms, scores))
    else:
        with_promise = arguments.accept_error is not None
        print(scores_as_table(arguments.ctms, scores, with_promise, arguments.unit))
