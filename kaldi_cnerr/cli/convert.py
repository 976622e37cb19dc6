"""Write any input's confusion networks in another format.

sausages   Kaldi's, with their times in FILE.times
jsonl      what 'apply --posterior --format jsonl' writes, and every slot
features   an archive and its script file: words by real features, named in FILE.columns
networks   our own, which keeps all that 'train' and 'apply' need
"""

from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli import reading

EXAMPLE = "kaldi-cnerr convert exp/chain/decode_test --lang data/lang --format sausages -o test.sau"


def configure(parser: ArgumentParser) -> None:
    reading.add_inputs(parser)
    formats = "sausages", "jsonl", "features", "networks"
    parser.add_argument("--format", choices=formats, default="sausages", help="(sausages)")
    parser.add_argument(
        "--write-times", metavar="FILE", help="another place for the sausages' times"
    )
    parser.add_argument("--frame-features", metavar="TABLE", help="to pool into the features")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="a file, -, or for sausages and features a wspecifier",
    )


def run(arguments: Namespace) -> None:
    from kaldi_cnerr.pipeline import converting
    from kaldi_cnerr.pipeline.aids import Companions
    from kaldi_cnerr.pipeline.writing import write_lines
    from kaldi_cnerr.scored import Scored

    reading.check_format(arguments, write_times="sausages", frame_features="features")
    corpus, output = reading.corpus_of(arguments), arguments.output
    match arguments.format:
        case "sausages":
            converting.save_sausages(corpus, output, arguments.write_times)
        case "features":
            converting.save_features(corpus, output, Companions(None, arguments.frame_features))
        case "networks":
            converting.save_networks(corpus, output)
        case "jsonl":
            batches = (batch for _, batch in corpus.sweep(Scored.plain, with_evidence=False))
            write_lines(batches, output, corpus.data, with_slots=True)
