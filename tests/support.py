"""What many tests share: the example's paths, CTM comparison, and Kaldi as an oracle."""

import gzip
import json
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import kaldi_cnerr

EXAMPLE = Path(kaldi_cnerr.__file__).parent / "data" / "example"
LANG, DECODE, MDL = EXAMPLE / "lang", EXAMPLE / "exp/decode_test", EXAMPLE / "exp/final.mdl"
ROOT = Path(__file__).parents[1]


class Line(NamedTuple):
    file: str
    channel: str
    start: float
    duration: float
    word: str
    confidence: float


def parse_ctm(text):
    rows = (line.split(" ") for line in text.splitlines())
    return [Line(f[0], f[1], float(f[2]), float(f[3]), f[4], float(f[5])) for f in rows]


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def ctm(self):
        assert self.status == 0, self.err
        return parse_ctm(self.out)

    def fails_with(self, *phrases):
        errors = [line for line in self.err.splitlines() if "error:" in line]
        assert (self.status, self.out, len(errors)) == (1, "", 1), self.err
        for phrase in phrases:
            assert phrase in errors[0]


def shell(command, **options):
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def archive_bytes(decode=DECODE):
    return b"".join(gzip.decompress(path.read_bytes()) for path in sorted(decode.glob("lat.*.gz")))


def kaldi_ctm(decode, lang, lmwt, frame_shift, options=""):
    spelling = dict(line.split()[::-1] for line in (lang / "words.txt").read_text().splitlines())
    text = shell(
        f"gunzip -c {decode}/lat.*.gz"
        f" | lattice-align-words {lang}/phones/word_boundary.int {decode}/../final.mdl ark:- ark:-"
        f" | lattice-to-ctm-conf --inv-acoustic-scale={lmwt} --frame-shift={frame_shift}"
        f" {options} ark:- -"
    )
    return [line._replace(word=spelling[line.word]) for line in parse_ctm(text)]


def agreement(expected, found, frame_shift):
    """The share of expected words found within a frame in time and 0.01 in confidence."""
    candidates = defaultdict(list)
    for line in found:
        candidates[line.file, line.word].append(line)
    return sum(
        any(
            max(abs(line.start - other.start), abs(line.duration - other.duration))
            <= frame_shift + 1e-6
            and abs(line.confidence - other.confidence) <= 0.01 + 1e-6
            for other in candidates[line.file, line.word]
        )
        for line in expected
    ) / len(expected)


TRAIN = EXAMPLE / "exp/decode_train", "--lang", LANG, "--data", EXAMPLE / "data/train", "--lmwt=10"
TEXT = EXAMPLE / "data/test/text"


def jsonl(run):
    assert run.status == 0, run.err
    return [json.loads(line) for line in run.out.splitlines()]
