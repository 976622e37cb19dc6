"""The arguments of the commands that train."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace, _ActionsContainer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kaldi_cnerr.pipeline.teaching import Teaching

PRESETS = (
    "default, portable, posterior, allauzen-{logistic,binary,binned,real}[-context] "
    "or bechet-favre-{posterior,lexical,syntax}"
)


def add_teaching(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("more to learn from")
    group.add_argument("--lm", metavar="ARPA", help="an n-gram model; it is stored in the model")
    group.add_argument("--neural-lm", metavar="NAME", help="a Hugging Face causal model or folder")
    group.add_argument("--syntax", metavar="NAME", help="a spaCy pipeline or folder")
    group.add_argument("--second-opinion", metavar="CTM", help="another recogniser's words")
    group.add_argument(
        "--frame-features", metavar="TABLE", help="per-frame features, such as pitch"
    )
    group.add_argument("--word-feats", metavar="FILE", help="'word id keep length [feature...]'")
    group = parser.add_argument_group("how to learn")
    group.add_argument("--min-count", type=int, metavar="N", help="before a word gets weights (2)")
    group.add_argument(
        "--labelling",
        choices=("sclite", "allauzen"),
        default="sclite",
        help="'allauzen' splits compounds and breaks ties by spelling (sclite)",
    )
    group.add_argument(
        "--label-pairs", action="store_true", help="let features depend on the previous label too"
    )
    add_filters(group)


def add_filters(parser: _ActionsContainer) -> None:
    parser.add_argument("--ref-filter", metavar="PROGRAM", help="such as local/wer_ref_filter")
    parser.add_argument("--hyp-filter", metavar="PROGRAM", help="such as local/wer_hyp_filter")


def teaching_of(arguments: Namespace) -> Teaching:
    from dataclasses import fields

    from kaldi_cnerr.pipeline.teaching import Teaching

    return Teaching(**{field.name: getattr(arguments, field.name) for field in fields(Teaching)})
