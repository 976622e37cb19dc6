"""Small hand-made lattices over the words a to z."""

import math
import string
from pathlib import Path

WORDS = ["<eps>", *string.ascii_lowercase]


def arc(source, target, word, probability=1.0, frames=10, acoustic=0):
    ids = "_".join(["1"] * frames)
    return f"{source} {target} {WORDS.index(word)} {-math.log(probability)},{acoustic},{ids}\n"


def paths(*weighted, key="utt"):
    """A lattice of separate paths, each a probability and a sentence."""
    lines, state = [], 1
    for probability, sentence in weighted:
        source = 0
        for word in sentence.split():
            lines.append(arc(source, state, word, probability if source == 0 else 1))
            source, state = state, state + 1
        lines.append(f"{source}\n")
    return f"{key}\n{''.join(lines)}\n"


def write(lattices, directory=Path()):
    """Write an archive and its words. Return the arguments that read them."""
    (directory / "lat.txt").write_text(lattices)
    (directory / "words.txt").write_text("".join(f"{w} {i}\n" for i, w in enumerate(WORDS)))
    return directory / "lat.txt", "--lang", directory / "words.txt", "--frame-shift=0.01"
