import gc
import gzip
import itertools
import json
import logging
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest

import kaldi_cnerr
from kaldi_cnerr import InputError
from kaldi_cnerr.api.scorer import Scorer
from kaldi_cnerr.readers.kaldi_lattice import FST_MAGIC

EXAMPLE = Path(kaldi_cnerr.__file__).parent / "data/example"
ARCHIVE, LANG, MDL = (
    EXAMPLE / "exp/decode_test/lat.1.gz",
    EXAMPLE / "lang",
    EXAMPLE / "exp/final.mdl",
)


def vosk(*words):
    timed = enumerate(words)
    return {"result": [{"word": w, "start": t, "end": t + 0.5, "conf": 0.9} for t, w in timed]}


@pytest.fixture(scope="module")
def batch(model):
    return list(kaldi_cnerr.apply(ARCHIVE, lang=LANG, model=model))


@pytest.fixture(scope="module")
def lattices(batch):
    archive = gzip.decompress(ARCHIVE.read_bytes())
    starts = [archive.index(each.id.encode() + b" " + FST_MAGIC) for each in batch]
    return [archive[a:b] for a, b in itertools.pairwise([*starts, len(archive)])]


@pytest.fixture(scope="module")
def scorer(model):
    return Scorer(model, LANG, MDL)


def test_each_lattice_gets_the_batchs_result_from_any_thread(model, batch, lattices):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(Scorer(model, LANG, MDL), lattices)
    assert [each for result in results for each in result] == batch


def test_a_gzipped_archive(scorer, batch):
    assert list(scorer(ARCHIVE.read_bytes())) == batch


def test_a_lattice_with_no_id(scorer, batch, lattices):
    assert list(scorer(lattices[0].split(b" ", 1)[1], id=batch[0].id)) == batch[:1]


def test_a_text_lattice_with_no_id():
    word, number = (LANG / "words.txt").read_text().splitlines()[100].split()
    (utterance,) = Scorer(lang=LANG)(f"0 1 {number} 1.0,2.0,\n1 0,0,\n")
    assert (utterance.id, utterance.collapsed) == ("input", [word])


def test_a_result_as_a_file_as_bytes_as_text_and_parsed(tmp_path):
    result, path = vosk("déjà", "vu"), tmp_path / "call.7.json"
    path.write_text(text := json.dumps(result, ensure_ascii=False), encoding="utf-8")
    expected, scorer = list(kaldi_cnerr.apply(path)), Scorer()
    for content in result, [result], text, text.encode(), bytearray(gzip.compress(text.encode())):
        assert list(scorer(content, id="call.7")) == expected


@pytest.mark.parametrize(
    ("content", "key", "message"),
    [
        (b"", None, "holds no utterances"),
        (ARCHIVE, None, "`apply` takes paths"),
        (ARCHIVE.read_bytes()[:900], None, "cut short"),
        (ARCHIVE.read_bytes(), "one", "has several"),
        (vosk("a"), "two words", "no spaces"),
        ({"result": {1}}, None, "is not JSON"),
        (vosk("a"), None, "this input is one-best words"),
    ],
    ids=range(7),
)
def test_bad_input_is_refused_and_spoils_no_later_call(scorer, lattices, content, key, message):
    with pytest.raises(InputError, match=message):
        scorer(content, key)
    assert len(scorer(lattices[0])) == 1


def test_what_does_not_fit_the_model_is_refused(model, lattices):
    with pytest.raises(InputError, match="trained with 10, not 12"):
        Scorer(model, LANG, MDL, lmwt=12)
    with pytest.raises(InputError, match=r"frames of 0\.01 s"):
        Scorer(model, LANG, MDL, frame_shift=0.01)(lattices[0])


def test_calls_log_nothing_but_one_warning_of_rough_times(scorer, lattices, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("kaldi_cnerr"), "propagate", True)
    rough = Scorer(lang=LANG, frame_shift=0.03)
    with caplog.at_level(logging.INFO, "kaldi_cnerr"):
        for lattice in lattices[:3]:
            scorer(lattice)
            rough(lattice)
    assert caplog.messages == ["input: with no final.mdl (`mdl`), word times are approximate"]


def test_new_words_and_ids_are_not_kept():
    scorer = Scorer(lang=LANG)

    def memory_after(calls):
        for call in calls:
            scorer(vosk(f"word{call}", f"other{call}"), id=f"call{call}")
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        # NumPy and Python fill caches of their own now and then, but a leak shows in every round.
        totals = [memory_after(range(first, first + 200)) for first in range(0, 1000, 200)]
        assert min(after - before for before, after in pairwise(totals)) < 4_000
    finally:
        tracemalloc.stop()
