"""Give each word a confidence, and write a CTM or JSON Lines.

With --data holding a 'segments' file, ids and times are the recording's.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr apply exp/chain/decode_test --lang data/lang --model model -o test.ctm"

_MAX_NBEST = 1000


def _nbest(text: str) -> int:
    if not text.isdecimal() or int(text) > _MAX_NBEST:
        raise ArgumentTypeError(f"{text} is not a whole number from 0 to {_MAX_NBEST}")
    return int(text)


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    reading.add_scorer(parser)
    parser.add_argument(
        "--format",
        choices=("ctm", "jsonl", "collapsed"),
        default="ctm",
        help="'jsonl' adds rivals, deletions and error segments; 'collapsed' is a Kaldi text "
        "with each segment as one token (ctm)",
    )
    reading.add_threshold(parser)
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
    from dataclasses import replace

    from kaldi_cnerr.pipeline.writing import write_ctm, write_lines
    from kaldi_cnerr.writers.ctm import CtmWords

    reading.check_format(arguments, drop_noise="ctm", nbest="jsonl")
    scorer, corpus = reading.scorer_of(arguments), reading.corpus_of(arguments)
    if arguments.format == "ctm":
        batches = replace(scorer, errors_only=True).stream(corpus, CtmWords.of)
        write_ctm(batches, arguments.output, corpus.data, arguments.drop_noise)
    else:
        write_lines(
            scorer.stream(corpus, lambda scored: scored),
            arguments.output,
            corpus.data,
            collapsed=arguments.format == "collapsed",
            threshold=arguments.threshold,
            nbest=arguments.nbest,
        )
