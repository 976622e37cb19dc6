"""Write a data directory of the speech whose transcripts are most reliable, or least.

Its text is the hypothesis, or the --transcript. No references are needed. To estimate a WER, and so
for --max-wer and --min-wer, give a --model trained on your recogniser. The built-in one only ranks.
"""

import math
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from kaldi_cnerr.cli import arguments as common
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import legible
from kaldi_cnerr.tasks.select import SelectOptions, select
from kaldi_cnerr.writers.table import figure, format_json, format_table

EXAMPLE = (
    "kaldi-cnerr select exp/chain/decode_unsup --lang data/lang --data data/unsup \\\n"
    "    --model model --max-wer 10 -o data/unsup_reliable"
)


def configure(parser: ArgumentParser) -> None:
    common.add_inputs(parser)
    common.add_predictor(parser)
    group = parser.add_argument_group("what to keep")
    group.add_argument(
        "--max-wer", type=common.amount, metavar="%", help="each with at most this estimate"
    )
    group.add_argument(
        "--min-wer", type=common.amount, metavar="%", help="each with at least this estimate"
    )
    group.add_argument("--hours", type=common.amount, help="the most reliable, up to this much")
    group.add_argument(
        "--least-reliable", action="store_true", help="the reverse, for transcribing"
    )
    group.add_argument("--runs", action="store_true", help="runs of words, not whole utterances")
    group.add_argument(
        "--threshold",
        type=common.fraction,
        help="a run's words reach this confidence (0.9), or with --least-reliable do not (0.5)",
    )
    group.add_argument("--min-words", type=int, metavar="N", help="in each (3 in a reliable run)")
    parser.add_argument("--json", action="store_true", help="print the estimates as JSON")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="a new directory")


def run(arguments: Namespace) -> None:
    limits = arguments.max_wer, arguments.min_wer, arguments.hours
    if limits == (None, None, None) and not arguments.runs:
        raise InputError("select", "has no limit", "Give --max-wer, --min-wer, --hours or --runs")
    if arguments.threshold is not None and not arguments.runs:
        raise InputError("--threshold", "is for --runs", "Leave it out")
    options = SelectOptions(
        *limits, arguments.least_reliable, arguments.runs, arguments.threshold, arguments.min_words
    )
    predictor = common.predictor_of(arguments)
    kept, whole = select(common.corpus_of(arguments), predictor, options, arguments.output)
    model = legible(predictor.name)
    if arguments.json:
        print(format_json({"model": model, "kept": asdict(kept), "whole": asdict(whole)}))
        return
    rows = [["", "utterances", "hours", "words", "estimated WER %"]]
    for name, totals in ("kept", kept), ("whole set", whole):
        hours, wer = figure(totals.hours, 3), figure(totals.wer, 2)
        rows.append([name, str(totals.utterances), hours, str(totals.words), wer])
    if math.isnan(whole.wer):
        rows = [row[:-1] for row in rows]
        note = f"Ranked by {model}, which cannot estimate a WER."
    elif predictor.models:
        note = f"Estimated by {model}."
    else:
        note = f"Estimated by {model}: the input's own confidences, which must be calibrated."
    print(format_table(rows), note, sep="\n")
