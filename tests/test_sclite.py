"""Counts, labels and NCE against `sclite -F -D`, worked examples and bad input."""

import itertools
import logging
import random
import re
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.readers.ctm import read_ctm
from kaldi_cnerr.readers.references import load_references
from kaldi_cnerr.scoring.labels import label
from kaldi_cnerr.scoring.scored_alignment import align_ctm


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("kaldi_cnerr"), "propagate", True)
    caplog.set_level(logging.INFO, "kaldi_cnerr")


def judge_files(ref, ctm, data=None, present_only=False, case_sensitive=False, unit="word"):
    references = load_references(ref, data and DataDir(data))
    return align_ctm(
        read_ctm(ctm),
        references,
        present_only=present_only,
        case_sensitive=case_sensitive,
        unit=unit,
    )


def judged(ref, ctm, **options):
    Path("ref").write_text(ref)
    Path("ctm").write_text(ctm)
    return judge_files("ref", "ctm", **options)


def totals(ref, ctm, **options):
    return judged(ref, ctm, **options).counts.sum(0).tolist()


def spoken(key, words):
    return "".join(f"{key} 1 {i} 1 {word} 0.5\n" for i, word in enumerate(words.split()))


def agrees_with_sclite(stm, ctm, case_sensitive=False, unit="word"):
    """Whether sclite scores the pair. If it does not, neither may we."""
    command = ["sctk", "sclite", "-r", stm, "stm", "-h", ctm, "ctm", "-F", "-D", "-f", "0"]
    command += ["-e", "utf-8", "-c", "NOASCII"] * (unit == "char")
    command += ["-s"] * case_sensitive + ["-o", "sum", "sgml", "stdout"]
    done = subprocess.run(command, capture_output=True, errors="surrogateescape")
    if done.returncode:
        with pytest.raises(InputError):
            judge_files(stm, ctm, case_sensitive=case_sensitive)
        return False
    ours = judge_files(stm, ctm, case_sensitive=case_sensitive, unit=unit)
    tags, labels = defaultdict(Counter), defaultdict(list)
    for name, body in re.findall(r'<SPEAKER id="(.*?)">(.*?)</SPEAKER>', done.stdout, re.DOTALL):
        for path in re.findall(r"<PATH .*\n(.+)\n</PATH>", body):
            for tag, _, word, *rest in (entry.split(",") for entry in path.split(":")):
                tags[name][tag] += 1
                if word not in ("", '""'):
                    labels[name].append((tag != "C", float(rest[-1]) if len(rest) > 1 else None))
    names = [name if case_sensitive else name.lower() for name in ours.speakers]
    assert set(tags) <= set(names)
    for index, name in enumerate(names):
        assert ours.counts[index].tolist() == [tags[name][tag] for tag in "CSDI"], name
        own = ours.speaker == index
        confidences = [None if np.isnan(value) else value for value in ours.confidence[own]]
        assert list(zip(ours.is_wrong[own].tolist(), confidences, strict=True)) == labels[name]
    if len(ours.confidence) and not np.isnan(ours.confidence).any():
        right, substituted, _, inserted = ours.counts.sum(0)
        counts = np.array([right, substituted + inserted])
        baseline = -(counts * np.log(counts / counts.sum())).sum()
        expected = float(re.search(r"Sum/Avg.*\| *(\S+) *\|", done.stdout)[1])
        likelihood = np.abs(ours.confidence - ours.is_wrong).clip(1e-7, 1 - 1e-7)
        nce = 1 + np.log(likelihood).sum() / baseline
        assert nce == pytest.approx(expected, abs=0.001)
    return True


WORDS = [*"aaabbbccA@-", "ab", "ba", "a-", "-a", "-b-", "(a)", "(b)", "(a-)", "(-a)", "a;x", "b*"]


def random_transcript(rng, least, most, depth=0):
    words = rng.choices(WORDS, k=rng.randint(least, most))
    for index in range(len(words)):
        if depth < 2 and rng.random() < 0.2:
            choices = [random_transcript(rng, 1, 2, depth + 1) for _ in range(rng.randint(1, 3))]
            words[index] = "{ " + " / ".join(choices + ["@"] * rng.randrange(2)) + " }"
    return " ".join(words)


def random_pair(rng):
    stm, ctm = [";; a comment"], [";; a comment"]
    for file, channel in itertools.product(range(60), "AB"):
        for start in range(4):
            words = random_transcript(rng, 0, 7)
            if rng.random() < 0.1:
                words = rng.choice([str.lower, str])("IGNORE_TIME_SEGMENT_IN_SCORING")
            end = start + rng.choice([0.7, 0.9, 1, 2.3])
            labels = rng.choice(["", "<o,f0>"])
            stm.append(f"f{file:02} {channel} s{rng.randrange(9)} {start} {end} {labels} {words}")
        track = f"f{file:02} {channel}"
        for tenth in sorted(rng.sample(range(45), rng.choice([0, 5, 15, 25]))):

            def word(track=track, tenth=tenth):
                fields = rng.choice([0.1, 0.2, 0.6]), rng.choice(WORDS), rng.randrange(101) / 100
                return "{} {} {} {} {}".format(track, tenth / 10, *fields)

            if rng.random() < 0.85:
                ctm.append(word())
                continue
            for mark in ["<ALT_BEGIN>"] + ["<ALT>"] * rng.randrange(3):
                ctm += [f"{track} * * {mark}", *(word() for _ in range(rng.randint(1, 2)))]
            ctm += [f"{track} * * <ALT>"] * (rng.random() < 0.2) + [f"{track} * * <ALT_END>"]
    Path("stm").write_text("\n".join(stm) + "\n")
    Path("ctm").write_text("\n".join(ctm) + "\n")


@pytest.mark.parametrize("seed", range(6))
def test_random_markup_gets_sclites_labels(sclite, seed):
    random_pair(random.Random(seed))
    assert agrees_with_sclite("stm", "ctm", case_sensitive=seed % 3 == 2)


def test_nists_own_pairs(sclite, shared):
    folder = shared / "field/formats/sclite"
    pairs = itertools.product(sorted(folder.glob("*.stm")), sorted(folder.glob("*.ctm")))
    scored = Counter(agrees_with_sclite(*pair) for pair in pairs)
    assert min(scored[True], scored[False]) > 10


MIXED = [*"中中文文好aAé@", "中文", "文中好", "好好", "ab", "a中", "中ab文", "café", "да", "𠮷あ"]
MARKED = [
    "(中)",
    "(中文)",
    "(a中)",
    "中-",
    "-文",
    "中文-",
    "(中文-)",
    "a-",
    "中-文",
    "中文;x",
    "文好*",
]


def random_characters(rng, words):
    """Some words straddle the segments' ends."""
    stm, ctm = [], []
    for file in range(150):
        said = [" ".join(rng.choices(words, k=rng.randint(0, 6))) for _ in range(2)]
        stm += [f"f{file:03} 1 s{file % 7} {at} {at + 1} {said[at]}" for at in range(2)]
        for tenth in sorted(rng.sample(range(20), rng.randint(1, 10))):
            word, confidence = rng.choice([w for w in words if "{" not in w]), rng.randrange(101)
            ctm.append(f"f{file:03} 1 {tenth / 10} 0.35 {word} {confidence / 100}")
    for name, lines in ("stm", stm), ("ctm", ctm):
        Path(name).write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "extra", [[], MARKED, ["{ 中文 / 好 }", "{ 文 / 好好 / @ }", "{ 中 文好 / a中 / 文 }"]]
)
def test_random_characters_get_sclites_labels(sclite, extra, seed):
    random_characters(random.Random(seed), MIXED + extra)
    assert agrees_with_sclite("stm", "ctm", case_sensitive=bool(seed), unit="char")


def test_characters_of_a_text_count_as_those_of_an_stm(sclite):
    rng, words = random.Random(0), [word for word in MIXED if word != "@"]
    said, heard = (
        [" ".join(rng.choices(words, k=rng.randint(1, 7))) for _ in range(200)] for _ in "rh"
    )
    Path("stm").write_text(
        "".join(f"u{at:03} 1 s 0.0 9.0 {line}\n" for at, line in enumerate(said))
    )
    text = "".join(f"u{at:03} {line}\n" for at, line in enumerate(said))
    ours = judged(
        text, "".join(spoken(f"u{at:03}", line) for at, line in enumerate(heard)), unit="char"
    )
    assert agrees_with_sclite("stm", "ctm", unit="char")
    by_stm = judge_files("stm", "ctm", unit="char")
    assert ours.counts.sum(0).tolist() == by_stm.counts.sum(0).tolist()
    assert ours.is_wrong.tolist() == by_stm.is_wrong.tolist()


@pytest.mark.parametrize(
    ("stm", "ctm", "encoding"),
    [
        ("test.cantonese.stm", "test.cantonese.ctm", "utf-8"),
        ("mand_ref.stm", "mand_hyp.ctm", "gbk"),
    ],
)
def test_nists_chinese_pairs_by_character(sclite, shared, stm, ctm, encoding):
    for name in stm, ctm:
        Path(name).write_text((shared / "field/formats/sclite" / name).read_text(encoding))
    assert agrees_with_sclite(stm, ctm, unit="char")


def test_characters_keep_their_words_confidence():
    found = judged(
        "u 我喜欢Kaldi\n", "u 1 0 1 我 0.9\nu 1 1 1 喜好 0.4\nu 1 2 1 kaldi 0.8\n", unit="char"
    )
    assert found.counts.tolist() == [[3, 1, 0, 0]]
    assert found.confidence.tolist() == [0.9, 0.4, 0.4, 0.8]
    assert found.is_wrong.tolist() == [False, False, True, False]
    assert found.collapsed_wer(found.confidence < 0.5) == 50
    assert totals("u 中文\n", "", unit="char") == [0, 0, 2, 0]


@pytest.mark.parametrize("name", ["ref", "ctm"])
def test_characters_must_be_utf8(name):
    judged("u 中文\n", spoken("u", "中文"))
    Path(name).write_text(Path(name).read_text(), "gbk")
    with pytest.raises(InputError, match=f"{name}: .*not UTF-8"):
        judge_files("ref", "ctm", unit="char")


def test_a_worked_stm(caplog):
    stm = "r A s 0 4 <o> { um / @ } th- (uh) CAT\nr A s 4 6 ignore_time_segment_in_scoring\n"
    stm += "t A z 0 1 a b\n"
    ctm = "R a 1 1 cat 0.9\nR a 0 1 the 1.5\nR a 2 1 sat\nR a 5 1 noise 0.1\n"
    found = judged(stm, ctm)
    assert (found.speakers, found.counts.tolist()) == (["s", "z"], [[3, 0, 0, 1], [0, 0, 2, 0]])
    assert found.is_wrong.tolist() == [False, False, True]
    np.testing.assert_equal(found.confidence, [np.nan, 0.9, np.nan])
    for phrase in ("1 reference with no hypothesis", "t A", "1 confidence outside", "order of"):
        assert phrase in caplog.text
    assert judged(stm, ctm, present_only=True).speakers == ["s"]


def test_words_of_a_text_are_plain():
    assert totals("u <a {b (c) d- @ e*\n", spoken("u", "<a {b de @ e")) == [3, 2, 1, 0]


def test_case_counts_in_a_text_if_the_ctm_uses_it(caplog):
    assert totals("u a b\n", spoken("u", "A B")) == [2, 0, 0, 0]
    assert totals("u a b\n", spoken("u", "A B"), case_sensitive=True) == [0, 2, 0, 0]
    assert totals("u A A a\n", spoken("u", "A a a"), case_sensitive=None) == [2, 1, 0, 0]
    assert "case counts" in caplog.text


@pytest.mark.parametrize("words", ["1 2 3 4 5", "0.5 1.5 2.5 3.5", "room number 10 20"])
def test_a_text_of_numbers_is_no_stm(words):
    assert totals(f"u {words}\n", spoken("u", words)) == [len(words.split()), 0, 0, 0]


def test_segments_place_a_ctm_of_either_key():
    Path("data").mkdir()
    Path("data/segments").write_text("u r 0 2\nv r 2 4\n")
    Path("data/utt2spk").write_text("u s\nv z\n")
    Path("data/reco2file_and_channel").write_text("r f A\n")
    by_file = spoken("f", "a b x").replace("f 1", "f a")
    for ctm in (by_file, spoken("r", "a b x"), spoken("v", "x") + spoken("u", "a b")):
        found = judged("u a b\nv c\n", ctm, data="data")
        assert (found.speakers, found.counts.tolist()) == (["s", "z"], [[2, 0, 0, 0], [0, 1, 0, 0]])


def test_an_empty_ctm_and_an_unknown_id(caplog):
    assert totals("u a b\n", "") == [0, 0, 2, 0]
    assert totals("u a\n", spoken("u", "a") + spoken("U", "a")) == [1, 0, 0, 0]
    assert "left out: U" in caplog.text


@pytest.mark.parametrize(
    ("ref", "ctm", "phrase"),
    [
        ("u a\n", "r 1 0 1 a\n", "`data`"),
        ("u a\nu b\n", "u 1 0 1 a\n", "also on line 1"),
        ("", "u 1 0 1 a\n", "is empty"),
        ("u a\n", ";; c\nu 1 0 a\n", "line 2: found 4 fields"),
        ("u a\n", "u 1 0,5 1 a\n", "the start is '0,5'"),
        ("u a\n", "u 1 0 1 a high\n", "the confidence is 'high'"),
        ("r 1 s 0 1 a\nt 1 s 0 1 a\n", "t 1 0 1 a\nr 1 0 1 a\n", "out of the order"),
        ("r 1 s 0 1 a\n", "r 2 0 1 a\n", "channel 2 is not in"),
        ("r 1 s 0 1 a\n", "r 1 * * <ALT_BEGIN>\nr 1 0 1 a\n", "never closed"),
        ("r 1 s 0 1 a\n", "r 1 0 1 a\nr 1 * * <ALT>\n", "out of place"),
        ("r 1 s 0 1 { }\n", "r 1 0 1 a\n", "holds no word"),
        ("r 1 s 0 1 a\nr 1 s 1 x a\n", "r 1 0 1 a\n", "the end is 'x'"),
    ],
)
def test_bad_input(ref, ctm, phrase):
    with pytest.raises(InputError, match=phrase):
        judged(ref, ctm)


def test_a_ctm_is_read_as_columns():
    Path("ctm").write_bytes(b"\xef\xbb\xbfr\tA 1 2 caf\xe9 NA\r\n;; c\n\nr B 3 4 a;;b 0.5 lex s")
    ctm = read_ctm("ctm")
    assert (ctm.tracks, ctm.vocabulary) == ([("r", "A"), ("r", "B")], ["caf\udce9", "a;;b"])
    np.testing.assert_equal(
        [ctm.start, ctm.duration, ctm.confidence, ctm.line], [[1, 3], [2, 4], [np.nan, 0.5], [1, 4]]
    )


def test_spelling_breaks_ties_and_nothing_else():
    assert label([["cats", "dog"]], [["cat"]]).partner.tolist() == [1]
    assert label([["cats", "dog"]], [["cat"]], by_spelling=True).partner.tolist() == [0]
    rng = random.Random(0)
    words = ["a", "ab", "abcdefgh", "b"]
    sides = [[rng.choices(words, k=rng.randrange(9)) for _ in range(300)] for _ in range(2)]

    def cost(labels):
        return 3 * labels.counts[1:].sum() + (labels.is_wrong & (labels.partner >= 0)).sum()

    assert cost(label(*sides, by_spelling=True)) == cost(label(*sides))


def test_an_overlong_utterance_is_refused():
    with pytest.raises(InputError, match="past the limit"):
        label([["a"] * 25_001], [["a"] * 25_001])
