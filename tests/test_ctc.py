"""CTC paths against brute force, and the features of worked examples."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import pytest
import toy
from sounds import TOKENS

from kaldi_cnerr import InputError
from kaldi_cnerr.core.columns import ints, offsets_of
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.features.audio import ctc_alignment
from kaldi_cnerr.features.audio.ctc import CtcHearing
from kaldi_cnerr.features.audio.ctc_alignment import FreePath
from kaldi_cnerr.features.audio.ctc_alphabet import Alphabet
from kaldi_cnerr.features.audio.ctc_network import Emissions
from kaldi_cnerr.features.audio.ctc_paths import NO_PATH, Frames
from kaldi_cnerr.features.audio.listener import Pretrained

MISS = 10
"""The loss of a frame that has any token but the one that was heard."""


def spelled_by(path, blank):
    return [token for token, _ in itertools.groupby(path) if token != blank]


def least_loss(losses, text, blank):
    paths = itertools.product(range(losses.shape[1]), repeat=len(losses))
    fitting = (path for path in paths if spelled_by(path, blank) == text)
    return min((losses[range(len(losses)), path].sum() for path in fitting), default=NO_PATH)


@pytest.mark.parametrize("seed", range(40))
def test_paths_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    count, blank = rng.integers(1, 6), int(rng.integers(4))
    # Each frame keeps three tokens of four, and the other has the worst loss of those.
    tokens = np.sort([rng.permutation(4)[:3] for _ in range(count)])
    kept = rng.exponential(2, (count, 3))
    losses = kept.max(axis=1, keepdims=True).repeat(4, axis=1)
    np.put_along_axis(losses, tokens, kept, axis=1)
    frames = Frames(tokens, kept, blank)
    words = [rng.choice(np.delete(range(4), blank), rng.integers(3)).tolist() for _ in range(2)]
    text, first = words[0] + words[1], rng.integers(count)

    offsets = offsets_of([len(word) for word in words])
    (found,) = frames.losses(ints(text), offsets, np.array([[0, 1]]), np.array([[first, count]]))
    assert found == pytest.approx(least_loss(losses[first:], text, blank))

    path = frames.align(ints(text), ints([0] * count), 2 * len(text) + 1)
    if (expected := least_loss(losses, text, blank)) == NO_PATH:
        assert path is None
    else:
        emitted = [text[state // 2] if state % 2 else blank for state in path[0]]
        assert spelled_by(emitted, blank) == text
        assert path[1] == pytest.approx(losses[range(count), emitted])
        assert path[1].sum() == pytest.approx(expected)


def alphabet_of(folder, **files):
    for name, contents in ({"config": {"pad_token_id": 0}} | files).items():
        Path(folder, f"{name}.json").write_text(json.dumps(contents))
    return Alphabet(Pretrained("tiny", folder, ""))


@pytest.fixture
def alphabet(tmp_path):
    return alphabet_of(tmp_path, vocab={token: i for i, token in enumerate(TOKENS)})


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Don\u2019t", "DON'T|"),
        ("mm-hmm", "MM|HMM|"),
        ("t._v.", "T|V|"),
        *((word, None) for word in ("<unk>", "[noise]", "!SIL", "b52", "café", "-", "a|b")),
    ],
)
def test_spelling(alphabet, word, expected):
    tokens = alphabet.spell(word)
    assert (tokens and "".join(TOKENS[token] for token in tokens)) == expected


def test_a_model_of_pieces(tmp_path, extra):
    tokenizers = extra("tokenizers")
    pieces = [("<unk>", 0), ("▁the", -1), ("▁cat", -1), ("s", -1)]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(pieces, 0, False))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    alphabet = alphabet_of(tmp_path, config={"pad_token_id": 4})
    assert (alphabet.blank, alphabet.spell("CATS"), alphabet.spell("dog")) == (4, [2, 3], None)
    assert alphabet.read([1, 2, 3]) == [("the", 0, 0), ("cats", 1, 2)]


def test_a_model_of_phones_is_refused(tmp_path):
    with pytest.raises(InputError, match="phones"):
        alphabet_of(tmp_path, tokenizer_config={"tokenizer_class": "Wav2Vec2PhonemeCTCTokenizer"})


@pytest.fixture
def hear(alphabet, tmp_path):
    """Frames are written a character each, with a dot for the blank."""

    def make(frames, *paths, respelled=None):
        heard = [TOKENS.index(c) if c != "." else 0 for c in frames]
        log_probs = MISS * (np.eye(len(TOKENS))[heard] - 1)
        emissions = Emissions(np.tile(np.arange(len(TOKENS)), (len(heard), 1)), log_probs)
        archive, _, words, _ = toy.write(toy.paths(*paths), tmp_path)
        if respelled:
            words.write_text(words.read_text().replace("\nz ", f"\n{respelled} "))
        (networks,) = Corpus(archive, words, reading=Reading(frame_shift=0.01)).networks()
        free = FreePath.of(emissions, alphabet)
        return networks, CtcHearing(networks, [free], [0.02 * len(frames)], alphabet)

    return make


def gains_of(networks, hearing):
    """In the slot that has the word b."""
    words = networks.vocabulary.spell(networks.word)
    gains = hearing.entry_features(networks)["gain"]
    slot = networks.entry_slots[words.index("b")]
    return {words[entry]: gains[entry] for entry in np.flatnonzero(networks.entry_slots == slot)}


def test_a_wrong_word_loses_and_its_right_rival_gains(hear):
    networks, hearing = hear(".A.|.DD.|.C|.", (0.6, "a b c"), (0.3, "a d c"), (0.1, "a e c"))
    assert hearing.witness.words == ["A", "D", "C"]
    assert hearing.witness.start == pytest.approx([0.02, 0.1, 0.2])
    gains = gains_of(networks, hearing)
    # Deleting it leaves a space unexplained too.
    assert gains == {"b": 0, "d": 2 * MISS, "e": 0, "<eps>": -MISS}
    features = hearing.word_features()
    assert features["loss"][0] == features["loss"][2] == 0 < features["loss"][1]
    assert features["posterior"][1] < 0 < features["posterior"][0]


def test_a_word_that_we_left_out_gains_in_its_null_slot(hear):
    networks, hearing = hear(".A|.B|.C|.", (0.8, "a c"), (0.2, "a b c"))
    gains = gains_of(networks, hearing)
    assert gains == {"<eps>": 0, "b": 2 * MISS}


def test_an_inserted_word_gains_by_deletion(hear):
    _, hearing = hear(".A|.....C|.", (1, "a b c"))
    assert hearing.word_features()["deletion_gain"][1] == np.log1p(2 * MISS)


def test_a_word_that_cannot_be_spelled_is_marked_and_costs_its_neighbours_nothing(hear):
    _, hearing = hear(".A|.TEN|.C|.", (1, "a z c"), respelled="10")
    features = hearing.word_features()
    assert features["is_unspellable"].tolist() == [0, 1, 0]
    assert not features["loss"].any() and features["deletion_gain"][1] == 0


def test_more_letters_than_frames(hear):
    _, hearing = hear("A|", (1, "a b c"))
    features = hearing.word_features()
    assert features["is_unspellable"].all()
    assert all(np.isfinite(column).all() for column in features.values())


def test_the_band_of_a_long_utterance_finds_the_best_path(hear, monkeypatch):
    """There is a long silence, then speech that the decode lacks."""
    rng = random.Random(0)
    said = rng.choices("abcdefgh", k=600)
    frames = "".join(f"{word.upper()}|.." + "." * 3000 * (i == 99) for i, word in enumerate(said))
    decoded = [word if rng.random() < 0.8 else "x" for word in said[:300] + said[340:]]
    banded = hear(frames, (1, " ".join(decoded)))[1].word_features()
    monkeypatch.setattr(ctc_alignment, "_BAND", 10**6)
    whole = hear(frames, (1, " ".join(decoded)))[1].word_features()
    assert banded["loss"].any() and np.array_equal(banded["loss"], whole["loss"])
