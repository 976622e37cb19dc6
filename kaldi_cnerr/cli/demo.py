"""Train, apply and score on a small decode of synthetic speech that ships with the package."""

import logging
from argparse import ArgumentParser, Namespace

from kaldi_cnerr.cli.example import run_demo

EXAMPLE = "kaldi-cnerr demo -o demo"

_SENTENCES = 4


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="DIR", help="keep the model and the CTMs here")


def run(arguments: Namespace) -> None:
    logging.getLogger("kaldi_cnerr").setLevel(logging.WARNING)  # Its paths would be of no use.
    demo = run_demo(arguments.output)
    print(f"Trained on {demo.training_words:,} words, and applied to other sentences.")
    print("Words in [brackets] are more likely wrong than right.\n")
    for utterance in demo.utterances[:_SENTENCES]:
        marked = (
            f"[{word.text} {word.confidence:.2f}]" if round(word.confidence, 2) < 0.5 else word.text
            for word in utterance.words
        )
        print(f"  said   {' '.join(demo.references[utterance.id])}\n  heard  {' '.join(marked)}\n")
    print(f"{'':<11}{'WER %':>7}{'NCE':>8}{'CER %':>8}{'AP of errors':>14}")
    for name, score in demo.scores.items():
        print(f"{name:<11}{score.wer:7.1f}{score.nce:8.3f}{score.cer:8.1f}{score.ap_err:14.3f}")
    print("\nHigher NCE and AP are better. The speech is synthetic: expect other figures on yours.")
