"""Whisper as a listener: worked examples, and the real whisper-tiny on synthetic speech."""

import subprocess
from itertools import pairwise

import numpy as np
import pytest
from sounds import need

from kaldi_cnerr import InputError
from kaldi_cnerr.core.columns import ints, offsets_of
from kaldi_cnerr.core.networks import ConfusionNetworks, Vocabulary
from kaldi_cnerr.features.audio import whisper
from kaldi_cnerr.features.audio.cache import Cache
from kaldi_cnerr.features.audio.listener import find_pretrained
from kaldi_cnerr.features.audio.whisper_text import as_prose, find_words, spelling
from kaldi_cnerr.features.audio.whisper_tokens import Tokens, loop_start
from kaldi_cnerr.features.audio.whisper_windows import cut_windows
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.waveforms import Waveforms


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("DON\u2019T", "don't"),
        ("'em", "'em"),
        ("a.m.", "a.m."),
        ("x-ray", "x-ray"),
        ("new_york", "new york"),
        ("हिन्दी", "हिन्दी"),
        *((word, "") for word in ("<unk>", "[noise]", "!SIL", "%hesitation", "mp3", "-", "\udce9")),
    ],
)
def test_spelling(word, expected):
    assert spelling(word) == expected


@pytest.mark.parametrize(
    ("prose", "ours", "language", "expected"),
    [
        (" Well, it's 'half-done'.", [], "en", ["Well", "it's", "half", "done"]),
        (" An X-ray?", ["x-ray"], "en", ["An", "X-ray"]),
        (" यह हिन्दी है।", [], "hi", ["यह", "हिन्दी", "है"]),
        ("我们去北京。", ["我们", "北京", "北"], "zh", ["我们", "去", "北京"]),
    ],
)
def test_its_words_are_cut_as_ours_are(prose, ours, language, expected):
    assert [prose[start:stop] for start, stop in find_words(prose, ours, language)] == expected


@pytest.mark.parametrize(
    ("ours", "prose", "language", "expected"),
    [
        ("okay and you", " Okay, and you?", "en", " Okay, and you?"),
        ("yes um we met paul", " Yes. We met Saul.", "en", " Yes. Um we met Paul."),
        ("yes met", " Yes, we met in May.", "en", " Yes met."),
        ("so i'm half done", " So half-done", "en", " So I'm half-done"),
        ("no one", "", "en", " No one"),
        ("", " Thank you.", "en", ""),
        ("我们 去 南京", "我们去北京。", "zh", "我们去南京。"),
    ],
)
def test_our_words_take_its_style(ours, prose, language, expected):
    assert "".join(map("".join, as_prose(ours.split(), prose, language))) == expected


def test_style_never_changes_a_word():
    random = np.random.default_rng(0)
    for _ in range(300):
        ours = random.choice(["a", "i", "bc", "d'e", "f-g"], random.integers(6)).tolist()
        prose = "".join(
            random.choice([" A", " I", " bc", " f", "-g", ",", "."], random.integers(9))
        )
        assert [word.text.lower() for word in as_prose(ours, prose, "en")] == [*ours, ""]


def test_a_stammer_is_no_loop():
    assert loop_start([1, 2] + [3] * 6) is None
    assert loop_start([1, 2] + [3] * 16) == 3
    assert loop_start([1, *range(10, 20), *range(10, 20), *range(10, 20)]) == 11


def test_long_speech_is_cut_in_the_longest_pause():
    starts = np.delete(np.arange(50.0), [21, 22])
    assert cut_windows(50, starts, starts + 0.8) == [
        (0, pytest.approx(21.9), range(21)),
        (pytest.approx(21.9), 50, range(21, 48)),
    ]


def test_words_with_no_times_are_placed_only_in_short_speech():
    unknown = np.full(3, np.nan)
    assert cut_windows(30, unknown, unknown) == [(0, 30, range(3))]
    assert cut_windows(50, unknown, unknown) == [(0, 30, range(0)), (30, 50, range(0))]


def test_windows_cover_the_speech_and_hold_each_word_once():
    random = np.random.default_rng(0)
    for _ in range(200):
        seconds = random.uniform(1, 200)
        times = np.sort(random.uniform(0, seconds, 2 * random.integers(40)))
        windows = cut_windows(seconds, times[::2], times[1::2])
        assert (windows[0].start, windows[-1].stop) == (0, seconds)
        assert all(one.stop == other.start for one, other in pairwise(windows))
        assert all(0 < window.stop - window.start <= 30 + 1e-9 for window in windows)
        assert [word for window in windows for word in window.words] == [*range(len(times) // 2)]


SPOKEN = {
    "right": "What time does the next train leave?",
    "number": "There are 25 people in the room.",
}
DECODED = {
    "right": "what time does the next train leave",
    "number": "<unk> there are twenty five purple|people|[noise] in |purple room",
    "empty": "",
    "long": "what time does the next train leave " * 2,
}
"""Slots, each with its chosen entry first."""
LATER = 40


def networks_of(decoded):
    vocabulary, slots, times = Vocabulary(), [], []
    for key, text in decoded.items():
        for index, slot in enumerate(text.split()):
            slots.append([vocabulary.add(word or "<eps>") for word in slot.split("|")])
            times.append(0.3 * (index % 7) + LATER * (key == "long" and index >= 7))
    entries = [[0, *filter(None, slot)] for slot in slots]
    sizes = [len(slot) for slot in entries]
    offsets, start = offsets_of(sizes), np.repeat(times, sizes)
    return ConfusionNetworks(
        list(decoded),
        vocabulary,
        np.full(len(decoded), 45.0),
        offsets_of([len(text.split()) for text in decoded.values()]),
        offsets,
        offsets[:-1] + ints([slot[0] != 0 for slot in slots]),
        ints([word for slot in entries for word in slot]),
        1 / np.repeat(sizes, sizes),
        start,
        start + 0.3,
    )


@pytest.fixture(scope="module")
def tiny(extra):
    extra("torch"), extra("transformers")
    return find_pretrained("openai/whisper-tiny")


@pytest.fixture(scope="module")
def excerpts(extra, tmp_path_factory):
    need("espeak-ng")
    soundfile, folder = extra("soundfile"), tmp_path_factory.mktemp("speech")
    for key, text in SPOKEN.items():
        subprocess.run(["espeak-ng", "-ven-us", "-s140", "-w", folder / key, text], check=True)
    samples, rate = soundfile.read(folder / "right")
    twice = np.concatenate((samples, np.zeros(LATER * rate - len(samples)), samples))
    soundfile.write(folder / "long", twice, rate, format="WAV")
    soundfile.write(folder / "empty", np.zeros(0), rate, format="WAV")
    (folder / "wav.scp").write_text("".join(f"{key} {folder / key}\n" for key in DECODED))
    return list(map(Waveforms(DataDir(folder), False).excerpt, DECODED))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("heard"))


@pytest.fixture(scope="module")
def hearing(tiny, excerpts, cache):
    done = []
    listener = whisper.WhisperListener(tiny, cache, "en")
    heard = listener.listen(networks_of(DECODED), excerpts, done.append)
    assert sum(done) == len(DECODED)
    return heard


def test_its_transcript_is_spelled_as_a_reference(hearing):
    witness = hearing.witness
    right, number, _, long = (witness.words[a:b] for a, b in pairwise(witness.offsets))
    assert right == DECODED["right"].split()
    assert number[:4] == ["there", "are", "twenty", "five"]
    assert long == DECODED["long"].split()
    assert ((witness.confidence > 0) & (witness.confidence <= 1)).all()


def test_the_wrong_word_scores_lowest_and_the_unspellable_is_marked(hearing):
    words = [word for sentence in networks_of(DECODED).sentences() for word in sentence]
    table = hearing.word_features()
    unknown = words.index("<unk>")
    assert np.flatnonzero(table.pop("is_unspellable")).tolist() == [unknown]
    assert all(np.isfinite(column).all() for column in table.values())
    assert not any(table[name][unknown] for name in table.keys() - {"posterior"})
    assert words[table["forced"].argmin()] == words[table["free"].argmin()] == "purple"
    # Each half of the long utterance was scored against its own window.
    assert np.median(table["forced"][-14:-7]) > 0 < np.median(table["forced"][-7:])


def test_rivals_that_were_spoken_gain_even_if_they_are_added_later(hearing):
    wider = DECODED | {"number": DECODED["number"].replace("|purple", "|purple|the") + " |cat"}
    networks = networks_of(wider)
    table, words = hearing.entry_features(networks), networks.vocabulary.spell(networks.word)
    gain, the = table["forced_gain"], words.index("the", words.index("in"))
    assert gain[words.index("people")] > 3
    assert gain[the] > 0 > gain[the - 1]
    assert gain[words.index("cat")] < -3
    assert not gain[networks.chosen].any()
    assert table["is_unspellable"][words.index("[noise]")] == 1


def test_a_full_cache_loads_no_network(tiny, excerpts, cache, hearing, monkeypatch):
    monkeypatch.delattr(whisper, "WhisperNetwork")
    listener = whisper.WhisperListener(tiny, cache, "en")
    again = listener.listen(networks_of(DECODED), excerpts, lambda _: None)
    np.testing.assert_equal(again.word_features(), hearing.word_features())
    with pytest.raises(NameError):  # Other words need another forced pass.
        listener.listen(networks_of({"right": "what"}), excerpts[:1], lambda _: None)


def test_the_forced_pass_agrees_with_the_plain_network(tiny, excerpts, hearing, extra):
    """Though it ran in a padded batch, with what the free pass had made of the audio."""
    torch, transformers, tokens = extra("torch"), extra("transformers"), Tokens(tiny)
    network = transformers.WhisperForConditionalGeneration.from_pretrained(tiny.folder)
    spectrum = transformers.WhisperFeatureExtractor.from_pretrained(tiny.folder)(
        excerpts[1].samples(16_000), sampling_rate=16_000, return_tensors="pt"
    )
    rows = slice(*hearing._forced.offsets[1:3])
    text = hearing._forced.steps.token[rows].tolist()
    with torch.no_grad():
        inputs = torch.tensor([tokens.prompt("en") + text])
        logits = network(**spectrum, decoder_input_ids=inputs).logits[0, 3:-1]
    logits[:, tokens.banned(logits.shape[1])] = -torch.inf
    expected = logits.log_softmax(dim=1)[range(len(text)), text].numpy()
    assert hearing._forced.steps.score[rows] == pytest.approx(expected, abs=1e-2)


def test_the_language_is_detected(tiny, excerpts, cache):
    listener = whisper.WhisperListener(tiny, cache, None)
    assert listener.detect_language(excerpts[:1]) == listener.language == "en"


def test_an_unknown_language_is_refused(tiny):
    with pytest.raises(InputError, match=r"no language 'english'.*codes: en, zh"):
        whisper.WhisperListener(tiny, Cache(None), "english")


def test_utterances_with_no_words_have_a_transcript_all_the_same(tiny, excerpts, cache):
    networks = networks_of({"right": "|what"})
    heard = whisper.WhisperListener(tiny, cache, "en").listen(networks, excerpts[:1], lambda _: 0)
    assert heard.witness.words == DECODED["right"].split()
    assert len(heard.word_features()["forced"]) == 0
    assert heard.entry_features(networks)["forced_gain"][1] > 0
