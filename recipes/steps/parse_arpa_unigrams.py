#!/usr/bin/env python3
"""Write 'word id log10-probability' for each line of words.txt, from an ARPA model's unigrams.

A word that the model lacks gets -99. The model may be gzipped, and - is standard input or output.
"""

# This runs under the recipe's python3, which may be old and need not have kaldi_cnerr.

import argparse
import gzip
import sys
import zlib

UNSEEN = -99.0


def read_unigrams(path: str) -> "dict[bytes, float]":
    with open("/dev/stdin" if path == "-" else path, "rb") as file:
        lines = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        rows = (line.split() for line in lines if line.strip())
        if [b"\\1-grams:"] not in rows:
            raise ValueError("has no \\1-grams: section, so is not an ARPA model")
        unigrams: dict[bytes, float] = {}
        for row in rows:
            if row[0].startswith(b"\\"):
                return unigrams
            if len(row) < 2:
                raise ValueError("has a unigram with no word")
            unigrams[row[1]] = max(float(row[0]), UNSEEN)
    raise ValueError("ends within its unigrams")


def lower(word: bytes) -> str:
    return word.decode("utf-8", "surrogateescape").lower()


def look_up(words: "list[bytes]", unigrams: "dict[bytes, float]") -> "list[float]":
    """Case counts only if the model tells words apart by it."""
    folded = {lower(word): value for word, value in unigrams.items()}
    if len(folded) < len(unigrams):
        folded = {}
    values = [unigrams.get(word, folded.get(lower(word), UNSEEN)) for word in words]
    if all(value == UNSEEN or words[i].startswith(b"<") for i, value in enumerate(values)):
        raise ValueError("has none of the words in words.txt. Give the graph's language model")
    return values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "words", "arpa", "unigrams":
        parser.add_argument(name)
    arguments = parser.parse_args()
    path = arguments.words
    try:
        with open(path, "rb") as file:
            symbols = [line.split() for line in file if line.strip()]
        if any(len(row) != 2 for row in symbols):
            raise ValueError("has a line that is not 'word id'")
        path = arguments.arpa
        values = look_up([word for word, _ in symbols], read_unigrams(path))
        path = arguments.unigrams
        with open("/dev/stdout" if path == "-" else path, "wb") as output:
            for index, (word, number) in enumerate(symbols):
                output.write(b"%s %s %g\n" % (word, number, values[index]))
    except (OSError, EOFError, ValueError, zlib.error) as fault:
        sys.exit(f"{sys.argv[0]}: error: {path}: {getattr(fault, 'strerror', None) or fault}.")


if __name__ == "__main__":
    main()
