"""Small inputs for the report."""

import wave
from pathlib import Path

import numpy as np

RATE = 8000
SMALL = {
    "calm": [("a", 0.9), ("b", 0.4), ("c", 0.9)],
    "shaky": [("d", 0.2), ("e", 0.3), ("f", 0.7)],
}
PLAIN = "in.ctm", "--posterior", "--data", "data"
DESKTOP, PHONE, PHONE_ON_ITS_SIDE = (1280, 900), (390, 720), (844, 390)


def write_input(sentences=SMALL, **tables):
    """A CTM with a word each second, and a data directory."""
    lines = (
        f"{key} 1 {start} 0.3 {word} {confidence}\n"
        for key, words in sentences.items()
        for start, (word, confidence) in enumerate(words)
    )
    Path("in.ctm").write_bytes("".join(lines).encode(errors="surrogateescape"))
    Path("data").mkdir(exist_ok=True)
    for name, text in tables.items():
        Path("data", name.replace("_", ".")).write_text(text, errors="surrogateescape")


def write_sausages(text):
    """Return the arguments that read them. Words 1 to 8 are a to h."""
    symbols = enumerate(["<eps>", *"abcdefgh"])
    Path("words.txt").write_text("".join(f"{word} {number}\n" for number, word in symbols))
    Path("in.sau").write_text(text)
    return "in.sau", "--lang", ".", "--posterior"


def write_wav(name):
    """12 seconds, of which the nth is a tone of 200n Hz."""
    time = np.arange(12 * RATE) / RATE
    samples = 9999 * np.sin(2 * np.pi * 200 * (time // 1 + 1) * time)
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
