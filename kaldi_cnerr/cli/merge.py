"""The end of a recipe step: join the jobs' parts into CTMs, and print their paths.

In an output's name, {lmwt} and {wip} stand for each setting of the sweep.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.kaldi.coverage import warn_of_missing
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.tasks import cluster
from kaldi_cnerr.tasks.sclite_input import write_sclite_input

EXAMPLE = "kaldi-cnerr merge part.1 part.2 --data data/test -o 'score_{lmwt}/test.ctm'"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("parts", nargs="+", metavar="PART")
    parser.add_argument("--data", metavar="DIR", help="the data directory that was decoded")
    parser.add_argument("--by-utterance", action="store_true", help="do not apply its segments")
    parser.add_argument(
        "--weights", action="store_true", help="the parts, and the output, are archives of weights"
    )
    parser.add_argument("--drop-noise", action="store_true", help="as for 'apply'")
    common.add_filters(parser)
    parser.add_argument("-o", "--output", required=True, metavar="CTM")
    parser.add_argument("--posteriors", metavar="CTM", help="also write the plain posteriors")
    parser.add_argument(
        "--for-sclite",
        nargs=3,
        metavar=("DATA", "STM", "CTM"),
        help="also write an STM from DATA's text, and CTMs for it, safe from sclite's markup",
    )
    parser.add_argument(
        "--mode", choices=("all", "present"), default="all", help="which references the STM has"
    )


def run(arguments: Namespace) -> None:
    data = DataDir(arguments.data) if arguments.data else None
    if arguments.weights:
        keys = cluster.merge_weights(arguments.parts, Path(arguments.output))
        if data:
            warn_of_missing(data, keys)
        return
    merged = cluster.read_parts(arguments.parts)
    if arguments.drop_noise:
        merged = cluster.changed(merged, lambda batch: batch.take(~batch.is_filler))
    if arguments.hyp_filter:
        merged = cluster.filtered(merged, arguments.hyp_filter)
    if arguments.for_sclite:
        references, *outputs = arguments.for_sclite
        present_only = arguments.mode == "present"
        write_sclite_input(
            merged, DataDir(references), arguments.ref_filter, present_only, *outputs
        )
    elif data:
        warn_of_missing(data, cluster.decoded_keys(merged))
    segments = None if arguments.by_utterance else data
    if arguments.posteriors:
        plain = cluster.changed(merged, cluster.with_posteriors)
        cluster.write_merged(plain, arguments.posteriors, segments)
    print(*cluster.write_merged(merged, arguments.output, segments), sep="\n")
