"""Whether each reader's time grows with its input, and no faster.

python readers.py [--words N]
"""

import argparse
import json
import logging
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from kaldi_cnerr.corpus.corpus import Corpus

HEADER = "| Reader | ms | ms at ten times the size | Ratio |\n|---|--:|--:|--:|"
VOCABULARY, SENTENCE, RIVALS, ROUNDS = 1000, 20, 10, 3

Sentences = list[list[int]]


def timed(sentences: Sentences) -> Iterator[list[tuple[str, float]]]:
    for number, sentence in enumerate(sentences):
        yield [(f"w{word}", (SENTENCE * number + at) / 4) for at, word in enumerate(sentence)]


def segments(sentences: Sentences, words: str, text: str, score: str, space: str = "") -> list[Any]:
    return [
        {words: [{text: space + word, score: 0.9, "start": t, "end": t + 0.2} for word, t in each]}
        for each in timed(sentences)
    ]


def nested(key: str, fields: tuple[str, ...], sentences: Sentences) -> str:
    return json.dumps({key: segments(sentences, *fields)})


def whisper_cpp(sentences: Sentences) -> str:
    def token(word: str, start: float) -> dict[str, Any]:
        offsets = {"from": 1000 * start, "to": 1000 * start + 200}
        return {"text": " " + word, "p": 0.9, "offsets": offsets}

    parts = [{"tokens": [token(*word) for word in each]} for each in timed(sentences)]
    return json.dumps({"transcription": parts})


def pocketsphinx(sentences: Sentences) -> str:
    return "\n".join(
        json.dumps({"w": [{"t": word, "p": 0.9, "b": start, "d": 0.2} for word, start in each]})
        for each in timed(sentences)
    )


def rivals(sentence: list[int]) -> Iterator[tuple[int, list[int]]]:
    """Each with its rank, and one word changed."""
    for rank in range(RIVALS):
        yield rank, [*sentence[:rank], 1 + sentence[rank] % VOCABULARY, *sentence[rank + 1 :]]


def vosk_alternatives(sentences: Sentences) -> str:
    def alternative(number: int, rank: int, sentence: list[int]) -> dict[str, Any]:
        starts = [(SENTENCE * number + at) / 4 for at in range(SENTENCE)]
        words = [
            {"word": f"w{word}", "start": start, "end": start + 0.2}
            for word, start in zip(sentence, starts, strict=True)
        ]
        return {"confidence": 200 - rank, "result": words}

    return "\n".join(
        json.dumps({"alternatives": [alternative(number, *rival) for rival in rivals(sentence)]})
        for number, sentence in enumerate(sentences)
    )


def kaldi_nbest(sentences: Sentences) -> str:
    lines = []
    for number, sentence in enumerate(sentences):
        for rank, words in rivals(sentence):
            lines.append(f"u{number:06}-{rank + 1}")
            lines += [f"{at} {at + 1} {word} 0,0," for at, word in enumerate(words)]
            lines += [f"{len(words)} {rank},0,", ""]
    return "\n".join(lines) + "\n"


def k2_lattice(sentences: Sentences) -> str:
    words = [word for sentence in sentences for word in sentence]
    lines = [
        f"{at} {at + 1} 1 {1 + (word + rank) % VOCABULARY} {-rank - 0.5}"
        for at, word in enumerate(words)
        for rank in range(3)
    ]
    return "\n".join([*lines, f"{len(words)} {len(words) + 1} -1 -1 0", f"{len(words) + 1}\n"])


WRITERS: dict[str, Callable[[Sentences], str]] = {
    "Whisper": partial(nested, "segments", ("words", "word", "probability", " ")),
    "WhisperX": partial(nested, "segments", ("words", "word", "score")),
    "whisper-timestamped": partial(nested, "segments", ("words", "text", "confidence")),
    "whisper.cpp": whisper_cpp,
    "vosk-transcriber": partial(nested, "monologues", ("terms", "text", "confidence")),
    "Vosk in sentences": partial(nested, "sentences", ("words", "word", "conf")),
    "PocketSphinx": pocketsphinx,
    "Vosk alternatives": vosk_alternatives,
    "Kaldi n-best": kaldi_nbest,
    "k2": k2_lattice,
}


def milliseconds(write: Callable[[Sentences], str], words: int, folder: Path) -> float:
    """The least CPU time from a file to its confusion networks."""
    choose = partial(random.Random(0).choices, range(1, VOCABULARY + 1), k=SENTENCE)
    sentences = [choose() for _ in range(words // SENTENCE)]
    (folder / "input").write_text(write(sentences))
    times = []
    for _ in range(ROUNDS):
        corpus, began = Corpus(folder / "input", folder / "words.txt"), time.process_time()
        found = sum(len(networks.words) for networks in corpus.networks())
        times.append(time.process_time() - began)
        assert found == SENTENCE * len(sentences)
    return 1000 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=2000, help="in a file of the usual size")
    words = parser.parse_args().words
    logging.disable(logging.WARNING)
    print(HEADER)
    with tempfile.TemporaryDirectory() as name:
        table = "".join(f"w{word} {word}\n" for word in range(1, VOCABULARY + 1))
        Path(name, "words.txt").write_text("<eps> 0\n" + table)
        for reader, write in WRITERS.items():
            usual, large = (milliseconds(write, size, Path(name)) for size in (words, 10 * words))
            print(f"| {reader} | {usual:.0f} | {large:.0f} | {large / usual:.1f} |", flush=True)


if __name__ == "__main__":
    main()
