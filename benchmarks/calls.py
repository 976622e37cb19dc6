"""What one call of a loaded `Scorer` costs, against the same utterance in a batch.

python calls.py CHAIN_CORPUS [--calls N]
"""

import argparse
import gzip
import itertools
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence, Sized
from pathlib import Path
from typing import Any

import kaldi_cnerr
from kaldi_cnerr.api.scorer import Scorer
from kaldi_cnerr.readers.kaldi_lattice import FST_MAGIC

HEADER = "| One call | ms | ms in a batch | Ratio | Calls | MB gained |\n|---|--:|--:|--:|--:|--:|"
ROUNDS = 5


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def resident_megabytes() -> float:
    """Now, on Linux. The peak would hide any growth behind that of the batch."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def row(
    name: str, scorer: Scorer, inputs: Sequence[Any], batch: Callable[[], Sized], calls: int
) -> str:
    def call(times: int) -> None:
        for number, content in zip(range(times), itertools.cycle(inputs)):
            scorer(content, id=f"call-{number}")

    count = len(batch())
    pairs = [(cpu_seconds(lambda: call(count)), cpu_seconds(batch)) for _ in range(ROUNDS)]
    alone, together = (1000 * statistics.median(side) / count for side in zip(*pairs, strict=True))
    call(count)
    before = resident_megabytes()
    call(calls)
    gained = resident_megabytes() - before
    times = f"{alone:.2f} | {together:.2f} | {alone / together:.1f}x"
    return f"| {name} | {times} | {calls:,} | {gained:.1f} |"


def lattice_row(corpus: Path, calls: int) -> str:
    lang, exp = corpus / "lang", corpus / "exp"
    model = kaldi_cnerr.train(
        exp / "decode_libri_train", lang=lang, data=corpus / "data/libri_train"
    )
    scorer = Scorer(model, lang, exp / "final.mdl")
    files = sorted(exp.glob("decode_libri_test/lat.*.gz"))
    archive = b"".join(gzip.decompress(file.read_bytes()) for file in files)
    starts = [archive.index(each.id.encode() + b" " + FST_MAGIC) for each in scorer(archive)]
    lattices = [archive[a:b] for a, b in itertools.pairwise([*starts, len(archive)])]
    return row("A lattice, trained model", scorer, lattices, lambda: scorer(archive), calls)


def vosk_row(corpus: Path, calls: int) -> str:
    files = sorted(corpus.glob("vosk/words/*.json"))
    results = [file.read_bytes() for file in files]
    with tempfile.TemporaryDirectory() as directory:
        for number, result in zip(range(1000), itertools.cycle(results)):
            Path(directory, f"{number}.json").write_bytes(result)
        return row(
            "A Vosk result, built-in model",
            Scorer(),
            results,
            lambda: kaldi_cnerr.apply(directory),
            calls,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the directory corpus/chain")
    parser.add_argument("--calls", type=int, default=100_000, help="over which memory is watched")
    arguments = parser.parse_args()
    print(HEADER)
    for measure in lattice_row, vosk_row:
        print(measure(arguments.corpus, arguments.calls), flush=True)


if __name__ == "__main__":
    main()
