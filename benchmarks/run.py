"""Compare whole-process CPU time with Kaldi's, in paired runs.

python benchmarks/run.py CORPUS_DIR
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PAIRS = 5


def measure(command: str) -> tuple[float, float]:
    """CPU seconds of a shell command and its children, and the largest one's peak in MB."""
    process = subprocess.Popen(["bash", "-o", "pipefail", "-c", command], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(corpus: Path, scratch: str) -> None:
    for system, lmwt in ("nnet", 10), ("gmm", 15):
        exp, lang = corpus / "exp" / system, corpus / "lang"
        decodes = [*exp.glob("decode_*_train"), *exp.glob("decode_*_test")]
        measure(
            f"kaldi-cnerr train {exp}/decode_libri_train --lang {lang}"
            f" --data {corpus}/data/libri_train -o {scratch}/model"
        )
        ours = (
            f"kaldi-cnerr apply {' '.join(map(str, decodes))} --lang {lang}"
            f" --model {scratch}/model -o {scratch}/ctm"
        )
        kaldi = (
            f"gunzip -c {' '.join(f'{decode}/lat.*.gz' for decode in decodes)}"
            f" | lattice-prune --inv-acoustic-scale={lmwt} --beam=5 ark:- ark:-"
            f" | lattice-align-words {lang}/phones/word_boundary.int {exp}/final.mdl ark:- ark:-"
            f" | lattice-to-ctm-conf --inv-acoustic-scale={lmwt} ark:- {scratch}/ctm"
        )
        pairs = [(measure(ours), measure(kaldi)) for _ in range(PAIRS)]
        ratio = statistics.median(theirs[0] / own[0] for own, theirs in pairs)
        print(f"{system}: {ratio:.1f}x Kaldi's speed, in {pairs[0][0][1]:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), directory)
