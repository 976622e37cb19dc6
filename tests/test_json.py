"""Recognisers' JSON: pieces of words, missing fields, alternatives, and prose as a witness."""

import json
import math
from unittest.mock import Mock

import pytest
import samples

import kaldi_cnerr
from kaldi_cnerr import Scorer
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.text import decode
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.corpus.labeller import Labeller
from kaldi_cnerr.features.opinion.comparison import compare
from kaldi_cnerr.features.opinion.opening import open_opinion
from kaldi_cnerr.readers.json_results import read_json
from kaldi_cnerr.scoring.case import case_counts, is_prose, unpunctuated

JSON = [text for text in samples.SPELLED.values() if text[0] in "[{"]


def entries(result):
    (utterance,) = read_json(json.dumps(result).encode(), "u.json")
    return [(text, *(round(x, 6) for x in numbers)) for text, *numbers in utterance.entries]


def whisper(*pieces):
    words = [
        {"word": text, "probability": score, "start": at, "end": at + 1}
        for at, (text, score) in enumerate(pieces)
    ]
    return {"segments": [{"words": words}]}


def scored(content):
    return Scorer(posterior=True)(content, id="u")["u"].words


@pytest.mark.parametrize("text", JSON)
def test_a_scorer_takes_each_shape_parsed(text):
    parsed = json.loads(text if text[0] == "[" else "[" + text.replace("}\n{", "},{") + "]")
    words = [(word.text, round(word.confidence, 4)) for word in scored(parsed)]
    assert words == [("a", 0.75), ("c", 1)]


def test_pieces_make_words_and_punctuation_has_no_score_or_time():
    pieces = (' "', 0), ("That", 0.4), ("'s", 0.8), (" it", 0.9), (".", 0), (" ¿", 0), ("Sí?", 1)
    expected = [("\"That's", 0.6, 1, 3), ("it.", 0.9, 3, 4), ("¿Sí?", 1, 6, 7)]
    assert entries(whisper(*pieces)) == expected


def test_unspaced_scripts_keep_their_pieces_but_whole_characters():
    head, tail = decode("好".encode()[:2]), decode("好".encode()[2:])
    result = whisper((" OK", 1), ("你", 1), (head, 0.2), (tail, 0.4), ("。", 0), ("吗", 1))
    assert [word[:2] for word in entries(result)] == [
        ("OK", 1),
        ("你", 1),
        ("好。", 0.3),
        ("吗", 1),
    ]


def test_what_whisperx_could_not_align_is_kept():
    timed = [{"word": "a", "start": at, "end": at + 1, "score": at / 10} for at in (1, 4)]
    segments = [
        {"start": 1, "end": 5, "words": [timed[0], {"word": "20"}, {"word": "14"}, timed[1]]},
        {"start": 6, "end": 8, "text": " 1 2", "words": []},
    ]
    words = entries({"segments": segments})
    assert words[1:3] == [("20", 0.25, 2, 3), ("14", 0.25, 3, 4)]
    assert words[4:] == [("1", 0.25, 6, 7), ("2", 0.25, 7, 8)]


@pytest.mark.parametrize(
    "result",
    [{"text": "", "segments": []}, {"transcription": []}, {"alternatives": [], "text": ""}],
)
def test_silence_is_an_utterance_with_no_words(result):
    assert not scored(result)


@pytest.mark.parametrize(
    ("result", "phrase"),
    [
        ({"text": " a", "segments": [{"text": " a"}]}, "word timestamps"),
        ({"transcription": [{"text": " a"}]}, "--output-json-full"),
        ({"results": {"items": []}}, "unknown shape .its keys: 'results'"),
        ({"text": "a", "words": [{"text": "a", "confidence": 1, "start": 250}]}, "unknown shape"),
        ({"alternatives": [{"transcript": "a", "confidence": 1}]}, "unknown shape"),
        ({"alternatives": [{"text": "a", "confidence": math.nan}]}, "NaN"),
        ([whisper((" a", 1), (" b", 1))] * 2, "go back"),
    ],
)
def test_other_json_is_refused_with_its_cause(result, phrase):
    with pytest.raises(InputError, match=phrase):
        scored(result)


def test_alternatives_with_no_times_are_weighed_result_by_result():
    def result(*rivals):
        return {"alternatives": [{"confidence": 99 + math.log(p), "text": t} for p, t in rivals]}

    words = scored([result((0.4, "a b"), (0.3, "x c"), (0.3, "a c")), result((4, "d"), (1, ""))])
    assert [word.text for word in words] == ["a", "c", "d"]
    assert [word.confidence for word in words] == pytest.approx([0.7, 0.6, 0.8], abs=1e-4)


def test_only_a_recogniser_that_punctuates_writes_prose():
    assert is_prose(["Red", "door."]) and is_prose(["red,", "door"])
    for lexicon in ["mr.", "a.", "b"], ["MR.", "<unk>"], [",comma", "!SIL", "."], ["U.S.", "a"]:
        assert not is_prose(lexicon)
    assert case_counts(["Sie", "sie"], ["Sie"]) and not case_counts(["Sie", "sie", "da."], ["Sie"])
    words = '"Yes,"', "'em", "wor-", "3.5.", "."
    assert list(map(unpunctuated, words)) == ["Yes", "'em", "wor-", "3.5", "."]


@pytest.mark.parametrize("order", [1, -1])
def test_punctuation_plays_no_part_in_agreement(tmp_path, order):
    files = tmp_path / "u.json", tmp_path / "u.other"
    for file, text in zip(files, ["Red, door. No", "red door so"][::order], strict=True):
        file.write_text(json.dumps(whisper(*((" " + word, 0.9) for word in text.split()))))
    ours = Corpus(files[0])
    (networks,) = ours.networks()
    witness = open_opinion(files[1], None, ours, {}).witness(networks.keys)
    table = compare(networks, witness, Mock())
    assert table["agrees"].tolist() == [1, 1, 0]
    assert table["same_at_time"].tolist() == [1, 1, 0]


@pytest.mark.parametrize("reference", ["the door and the red sea", "The door and the red sea!"])
def test_prose_is_written_as_it_came_but_labelled_and_scored_plain(cli, tmp_path, reference):
    words = ["The", "door,", "and", "the", "Red", "tea."]
    file, text, ctm = tmp_path / "u.json", tmp_path / "text", tmp_path / "ctm"
    file.write_text(json.dumps(whisper(*((" " + word, 0.9) for word in words))))
    text.write_text(f"u {reference}\n")
    assert [line.word for line in cli("apply", file, "-o", "-").ctm] == words
    cli("apply", file, "-o", ctm)
    assert kaldi_cnerr.score(ctm, text).wer == pytest.approx(100 / 6, abs=0.01)
    corpus = Corpus(file)
    labels, _, _ = Labeller(corpus, ref=text).label(next(iter(corpus.networks())))
    assert labels.is_wrong.tolist() == [False] * 5 + [True]
