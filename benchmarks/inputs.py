"""Make the large inputs, in the benchmark's recipe directory.

python inputs.py repeat|join|head|large_lang|one_utterance ...
"""

import itertools
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

from isal import igzip

from kaldi_cnerr.readers.kaldi_lattice import FST_MAGIC


def unzipped(decode: str) -> bytes:
    return b"".join(igzip.decompress(p.read_bytes()) for p in sorted(Path(decode).glob("lat.*.gz")))


def repeat(output: str, copies: str, decode: str, data: str) -> None:
    """A decode directory of one archive, and its data, with a suffix on each copy's ids."""
    lattices, directory = unzipped(decode), Path(output)
    directory.mkdir()
    with igzip.open(directory / "lat.1.gz", "wb") as archive:
        for copy in range(int(copies)):
            if FST_MAGIC in lattices:
                archive.write(lattices.replace(b" " + FST_MAGIC, b"-%d " % copy + FST_MAGIC))
            else:
                archive.write(re.sub(rb"(?m)^(\S+) $", rb"\1-%d " % copy, lattices))
    for name in "text", "utt2spk":
        rows = [line.split(" ", 1) for line in Path(data, name).read_text().splitlines()]
        lines = (f"{key}-{copy} {rest}\n" for copy in range(int(copies)) for key, rest in rows)
        (directory / name).write_text("".join(lines))


def join(output: str, parts_output: str, decode: str, data: str) -> None:
    """An hour of lattices as one, and the same lattices apart."""

    def copy(text: bytes, to: str) -> bytes:
        command = ["lattice-copy", "ark:-", to]
        return subprocess.run(command, input=text, capture_output=True, check=True).stdout

    seconds = dict(line.split() for line in Path(data, "utt2dur").read_text().splitlines())
    lattices = copy(unzipped(decode), "ark,t:-").decode().split("\n\n")[:-1]
    ends = itertools.accumulate(float(seconds[text.split()[0]]) for text in lattices)
    lattices = [text for text, end in zip(lattices, ends, strict=True) if end <= 3600]
    lines, first = ["hour"], 0
    for text in lattices:
        rows = [line.split() for line in text.splitlines()[1:]]
        following = first + 1 + max(int(row[0]) for row in rows)
        for row in rows:
            is_arc = len(row) > 2
            target, rest = (
                (first + int(row[1]), row[2:]) if is_arc else (following, ["0", *row[1:]])
            )
            lines.append(f"{first + int(row[0])} {target} {' '.join(rest)}")
        first = following
    whole, apart = "\n".join([*lines, str(first)]), "\n\n".join(lattices)
    for name, text in (output, whole), (parts_output, apart):
        Path(name).mkdir()
        copy(f"{text}\n\n".encode(), f"ark:| gzip > {name}/lat.1.gz")
    said = dict(line.split(" ", 1) for line in Path(data, "text").read_text().splitlines())
    Path(output, "text").write_text(f"hour {' '.join(said[t.split()[0]] for t in lattices)}\n")


def head(output: str, count: str, decode: str, data: str) -> None:
    """The lattices and the data of the first utterances, each a recording, in one directory."""
    directory = Path(output)
    directory.mkdir()
    for name in "text", "utt2spk", "utt2dur", "wav.scp":
        text = "".join(Path(data, name).read_text().splitlines(keepends=True)[: int(count)])
        (directory / name).write_text(text.replace(" audio/", f" {Path(data).parents[1]}/audio/"))
    copy = ["lattice-copy", f"--include={output}/text", "ark:-", f"ark:| gzip > {output}/lat.1.gz"]
    subprocess.run(copy, input=unzipped(decode), capture_output=True, check=True)


def large_lang(output: str, count: str, lang: str) -> None:
    """A copy whose words.txt is filled up with made-up words, and shuffled."""
    shutil.copytree(Path(lang, "phones"), Path(output, "phones"), copy_function=shutil.copyfile)
    Path(output, "phones").chmod(0o755)
    lines = Path(lang, "words.txt").read_text().splitlines()
    first = 1 + max(int(line.split()[1]) for line in lines)
    lines += [f"unheard{number} {number}" for number in range(first, int(count))]
    random.Random(0).shuffle(lines)
    Path(output, "words.txt").write_text("".join(f"{line}\n" for line in lines))


def one_utterance(output: str, count: str, ctm: str, text: str) -> None:
    """A `ctm` and a `text` of utterances run together, with nearly `count` words on each side."""
    decoded: dict[str, list[str]] = {}
    for key, _, _, _, rest in (line.split(" ", 4) for line in Path(ctm).read_text().splitlines()):
        decoded.setdefault(key, []).append(rest)
    hyp: list[str] = []
    ref: list[str] = []
    for key, *words in map(str.split, Path(text).read_text().splitlines()):
        if max(len(hyp) + len(decoded[key]), len(ref) + len(words)) > int(count):
            break
        hyp += decoded[key]
        ref += words
    Path(output).mkdir()
    lines = (f"all 1 {second} 1 {rest}\n" for second, rest in enumerate(hyp))
    Path(output, "ctm").write_text("".join(lines))
    Path(output, "text").write_text(f"all {' '.join(ref)}\n")


if __name__ == "__main__":
    makers = {maker.__name__: maker for maker in (repeat, join, head, large_lang, one_utterance)}
    if not Path(sys.argv[2]).exists():
        makers[sys.argv[1]](*sys.argv[2:])
