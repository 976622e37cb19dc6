"""Write any input's confusion networks in another format.

sausages   Kaldi's, with their times in FILE.times
jsonl      what 'apply --posterior --format jsonl' writes, and every slot
features   an archive and its script file: words by real features, named in FILE.columns
networks   our own, which keeps all that 'train' and 'apply' need

--audio-model adds its columns to the features. With networks it only fills its cache.
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.tasks import convert
from kaldi_cnerr.writers.transcripts import write_lines

EXAMPLE = "kaldi-cnerr convert exp/chain/decode_test --lang data/lang --format sausages -o test.sau"


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser)
    formats = "sausages", "jsonl", "features", "networks"
    parser.add_argument("--format", choices=formats, default="sausages", help="(sausages)")
    parser.add_argument(
        "--write-times", metavar="FILE", help="another place for the sausages' times"
    )
    parser.add_argument("--frame-features", metavar="TABLE", help="to pool into the features")
    audio = parser.add_argument_group("listening, as in 'train'")
    audio.add_argument("--audio-model", action="append", metavar="NAME")
    audio.add_argument("--audio-language", metavar="CODE")
    audio.add_argument("--audio-cache", metavar="DIR|off")
    audio.add_argument("--run-wav-commands", action="store_true")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="a file, -, or for sausages and features a wspecifier",
    )


def run(arguments: Namespace) -> None:
    common.check_format(arguments, write_times="sausages", frame_features="features")
    corpus, output = common.corpus_of(arguments), arguments.output
    options = common.family_options(arguments, to_train=True)
    if options and arguments.format in ("sausages", "jsonl"):
        cause = "is for --format features or networks"
        raise InputError(f"`{next(iter(options))}`", cause, "Leave it out")
    match arguments.format:
        case "sausages":
            convert.save_sausages(corpus, output, arguments.write_times)
        case "features":
            convert.save_features(corpus, output, options)
        case "networks":
            convert.save_networks(corpus, output, options)
        case "jsonl":
            batches = map(Scored.plain, corpus.networks(with_evidence=False))
            write_lines(batches, output, corpus.data, with_slots=True)
