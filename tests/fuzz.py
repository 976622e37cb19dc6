"""Damage small valid files, and check that each gives a result or one clear error.

A long run: python tests/fuzz.py SECONDS [SEED]
"""

import contextlib
import faulthandler
import io
import os
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import samples
from support import LANG, MDL, archive_bytes
from test_alignment import LEXICON, MODEL, WORDS

from kaldi_cnerr.cli.main import main

ODDITIES = (
    b"-1 0 1 7 nan inf -inf 1e308 -1e30 2147483647 4294967296 99999999999999999999 , _ \xff".split()
)
NUMBERS = [b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", b"\0\0\0\0", b"\0\0\xc0\x7f", b"\1\0\0\0"]
LATTICE = b"u\n0 1 2 0.5,1,4_6_5\n0 2 3 1,1,4_3\n2 1 0 0,0,6\n1 3 4 0,0,2_6\n3 0,0,2\n\n"
APPLY = ["apply", "in", "--frame-shift=0.03", "--format=jsonl", "-o", "out"]
TOY = ["apply", "in", "--lang=.", "--frame-shift=0.03", "--data=.", "-o", "out"]
ARPA = b"\\data\\\nngram 1=2\nngram 2=1\n\\1-grams:\n-1 a -1\n-1 b\n\\2-grams:\n-1 a b\n\\end\\\n"


def damage(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, lines = rng.randrange(len(data) + 1), data.splitlines(keepends=True) or [b""]
        token = rng.choice(list(re.finditer(rb"[-.\w]+", data[:5000])) or [re.match(b"", b"")])
        data = rng.choice(
            [
                data[:at],
                data[:at] + bytes([rng.randrange(256)]) + data[at + 1 :],
                data[:at] + rng.choice(NUMBERS) + data[at + 4 :],
                data[:at] + data[at + rng.randrange(1, 9) :],
                data[: token.start()] + rng.choice(ODDITIES) + data[token.end() :],
                data[: token.start()] + str(rng.randrange(7)).encode() + data[token.end() :],
                b"".join(rng.sample(lines, len(lines))),
                data + rng.choice(lines),
            ]
        )
    return data


def cases():
    """Each a command, its valid files, and the files that may be damaged."""
    for text in samples.SPELLED.values():
        yield APPLY, {"in": text.encode()}, ["in"]
    toy = {"in": LATTICE, "final.mdl": MODEL.encode(), "words.txt": WORDS.encode()}
    toy |= {"phones/align_lexicon.int": LEXICON.encode(), "segments": b"u rec 1.5 3\n"}
    yield TOY, toy, list(toy)
    yield (
        TOY,
        toy | {"phones/word_boundary.int": b"1 nonword\n2 begin\n3 end\n"},
        ["in", "phones/word_boundary.int"],
    )
    archive = archive_bytes()
    real = {"in": archive[: archive.index(b"awb_test", 20)], "mdl": MDL.read_bytes()}
    yield [*APPLY, f"--lang={LANG}", "--mdl=mdl"], real, ["in", "in", "in", "mdl"]
    sausages = {"in": b"u [ 0 1 ] [ 2 0.6 3 0.4 ] [ 0 1 ]\n", "times": b"u 0 1 ; 1 5 ; 5 6\n"}
    yield [*TOY, "--times=times"], toy | sausages, list(sausages)
    slot = b"\4\1\0\0\0\4\2\0\0\0\4\0\0\x80\x3f"
    binary = {"in": b"u \0B\4\1\0\0\0" + slot, "times": b"u \0B\4\1\0\0\0" + b"\4\0\0\x80\x3f" * 2}
    yield [*TOY, "--times=times"], toy | binary, list(binary)
    matrix = b"utt \0BFM \4\x28\0\0\0\4\1\0\0\0" + bytes(160) + b"two [\n 1 2\n 3 4 ]\n"
    features = ["convert", "in", "--format=features", "--frame-features=ark", "-o", "out"]
    yield features, {"in": samples.CTM.encode(), "ark": matrix}, ["ark"]
    stm = (
        b";; LABEL\nutt 1 s 0 1 <o> { a / @ } (b) c-\nutt 1 s 1 2 IGNORE_TIME_SEGMENT_IN_SCORING\n"
    )
    for references in stm, b"utt a b\nother c\n":
        files = {"in": samples.CTM.encode(), "ref": references}
        yield ["score", "in", "--ref=ref", "--segments"], files, list(files)
    heard = {"in": b"u 1 0 1 a 1\nu 1 1 1 b 1\n", "text": b"u a b\n", "lm": ARPA}
    yield ["train", "in", "--data=.", "--lm=lm", "-o", "out"], heard, ["lm"]


def fuzz_once(case, seed):
    """Return the exit status. Anything raised, and any warning from a library, is a fault."""
    (command, files, victims), rng = case, random.Random(seed)
    victim = rng.choice(victims)
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        stack.callback(os.chdir, Path.cwd())
        os.chdir(scratch)
        Path("phones").mkdir()
        for name, data in files.items():
            Path(name).write_bytes(damage(data, rng) if name == victim else data)
        messages = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("error", RuntimeWarning)
        status = main(command)
        assert messages.getvalue().count("kaldi-cnerr: error:") == status
        assert not (status and Path("out").exists())
        return status


if __name__ == "__main__":
    faulthandler.enable()
    deadline, seed = time.time() + float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    first, faults, all_cases = seed, 0, list(cases())
    while time.time() < deadline:
        faulthandler.dump_traceback_later(10, exit=True)
        try:
            fuzz_once(all_cases[seed % len(all_cases)], seed)
        except Exception as fault:
            where = traceback.extract_tb(fault.__traceback__)[-1]
            print(f"{where.filename}:{where.lineno}: {fault!r:.80} (seed {seed})", flush=True)
            faults += 1
        seed += 1
    sys.exit(f"{faults} faults in {seed - first} runs" if faults else print(f"{seed - first} runs"))
