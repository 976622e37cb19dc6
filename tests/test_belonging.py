"""Files that do not belong together are refused, and odd ones that do are not."""

import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import toy
from support import DECODE, EXAMPLE, LANG, MDL, TRAIN, jsonl, shell

import kaldi_cnerr
from kaldi_cnerr.kaldi.best_scoring import find_best_scoring
from kaldi_cnerr.kaldi.transition_model import read_transition_model
from kaldi_cnerr.model.folds import balanced_folds, consecutive_folds, original_of, voices

APPLY = "apply", "example/exp/decode_test", "--lang=example/lang", "-o", "-"
POSTERIOR = *APPLY, "--posterior"
TOPOLOGY = (
    "<TransitionModel> <Topology> <ForPhones> {phones} </ForPhones> {states} </Topology> "
    "<Triples> {count} {triples} </Triples> <LogProbs> {weights}"
)
ONE_STATE = "<State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 <State> 1"


def rewrite(path, change):
    path.write_text(change(path.read_text()))


def write_model(path, phones=6, pdf=lambda phone: phone, weights="[ 0 ]"):
    """Phone p has the transition-ids 2p - 1, its self-loop, and 2p."""
    triples = " ".join(f"{phone} 0 {pdf(phone)}" for phone in range(1, phones + 1))
    ids = " ".join(map(str, range(1, phones + 1)))
    text = TOPOLOGY.format(
        phones=ids, states=ONE_STATE, count=phones, triples=triples, weights=weights
    )
    Path(path).write_text(text)
    return read_transition_model(Path(path))


def scaled(factor):
    pipe = f"gunzip -c {DECODE}/lat.*.gz | lattice-scale --acoustic-scale={factor} ark:- ark:scaled"
    shell(pipe)
    return "apply", "scaled", "--mdl", MDL, "--lang", LANG, "-o", "-"


def test_a_fingerprint_ignores_the_weights_but_not_the_tree(tmp_path):
    usual = write_model(tmp_path / "a").fingerprint
    assert write_model(tmp_path / "b", weights="[ -0.3 ]").fingerprint == usual
    assert write_model(tmp_path / "c", pdf=lambda phone: phone // 2).fingerprint != usual


def test_a_text_model_has_the_fingerprint_of_its_binary(kaldi, tmp_path):
    shell(f"copy-transition-model --binary=false {MDL} {tmp_path}/text")
    assert (
        read_transition_model(tmp_path / "text").fingerprint
        == read_transition_model(MDL).fingerprint
    )


def test_a_chain_topology_may_begin_with_a_silent_state(tmp_path):
    states = "<State> 0 <Transition> 1 1 <State> 1 <PdfClass> 0 <Transition> 2 1 <State> 2"
    text = TOPOLOGY.format(phones=1, states=states, count=1, triples="1 1 0", weights="")
    (tmp_path / "mdl").write_text(text)
    assert read_transition_model(tmp_path / "mdl").may_be_subsampled


def test_a_model_refuses_another_tree_unless_told(cli, example, model):
    expected = cli(*APPLY, "--model", model).ctm
    data = bytearray(MDL.read_bytes())
    data[data.index(b"</Tuples>") - 4] ^= 1  # the last state's self-loop pdf
    (example / "exp/final.mdl").write_bytes(data)
    cli(*APPLY, "--model", model).fails_with("another recogniser", "--any-recogniser")
    assert cli(*APPLY, "--model", model, "--any-recogniser").ctm == expected


def test_a_model_refuses_another_frame_shift(cli, example, model):
    cli(*APPLY, "--model", model, "--frame-shift=0.06").fails_with("frames of 0.03 s")


def test_a_model_refuses_another_kind_of_input(cli, example):
    cli("apply", *TRAIN, "--posterior", "-o", "train.ctm")
    cli("train", "train.ctm", "--data", EXAMPLE / "data/train", "-o", "model")
    cli(*APPLY, "--model=model").fails_with("one-best words", "Kaldi lattices")


@pytest.mark.parametrize("factor", [0.1, 0.5, 2, 10])
def test_a_model_refuses_costs_at_another_scale(cli, kaldi, model, factor):
    cli(*scaled(factor), "--model", model).fails_with("costs")
    assert cli(*scaled(1.2), "--model", model).ctm


def test_a_model_keeps_its_own_names_for_phones(cli, example, model):
    expected = cli(*APPLY, "--model", model).ctm
    (example / "lang/phones.txt").unlink()
    assert cli(*APPLY, "--model", model).ctm == expected


def test_lattices_without_the_usual_scale_get_a_weight_of_one(cli, kaldi):
    usual, unscaled = (cli(*scaled(factor), "--posterior").ctm for factor in (1, 0.1))
    assert [line.word for line in unscaled] == [line.word for line in usual]
    cli(*scaled(0.1), "--posterior", "--lmwt=10").fails_with("scaled already")


def test_merged_lattices_of_unlike_systems_get_a_weight_of_one(cli):
    """Each system's path costs nothing in all, however large its acoustic cost is."""
    body = "0 1 1 -900,900.7,1\n0 1 2 -8000,8000.7,1\n0 1 3 300,9000,1\n0 1 4 -900,40000,1\n1\n\n"
    lattices = "".join(f"u{at}\n{body}" for at in range(6))
    assert cli("apply", *toy.write(lattices), "--posterior", "-o", "-").ctm[0].confidence == 0.5


def test_pooling_drops_no_feature(cli):
    cli("apply", *TRAIN, "--posterior", "-o", "ctm")
    mixed = cli("train", *TRAIN, "--corpus", "ctm", LANG, EXAMPLE / "data/train", "-o", "model")
    mixed.fails_with("cannot be pooled with one-best words")


def spoken(lexicon, boundaries=True):
    """Words 1 to 4 were decoded as phones 2 to 5. `lexicon` gives each word's phones now."""
    Path("phones").mkdir(exist_ok=True)
    write_model("final.mdl")
    rows = (f"{word} {word} {phones}\n" for word, phones in enumerate(lexicon.split(","), 1))
    Path("phones/align_lexicon.int").write_text("0 0 1\n" + "".join(rows))
    if boundaries:
        places = "".join(f"{phone} singleton\n" for phone in range(2, 7))
        Path("phones/word_boundary.int").write_text("1 nonword\n" + places)
    words = [1, 2] * 10 + [3, 4]
    lattices = (f"u{at}\n0 1 {w} 0,0,{2 * w + 2}\n1\n\n" for at, w in enumerate(words))
    return "apply", *toy.write("".join(lattices)), "--posterior", "-o", "-"


@pytest.mark.parametrize("boundaries", [True, False])
def test_two_rare_words_that_are_misnamed_are_enough(cli, boundaries):
    assert len(cli(*spoken("2,3,4,5,6", boundaries)).ctm) == 22
    cli(*spoken("2,3,5,4,6", boundaries)).fails_with("lexicon", "--lang")


def test_a_words_file_is_held_against_its_neighbours(cli, example):
    lang = example / "lang"
    words = dict(line.split()[::-1] for line in (lang / "words.txt").read_text().splitlines())
    phones = dict(line.split()[::-1] for line in (lang / "phones.txt").read_text().splitlines())
    rows = map(str.split, (lang / "phones/align_lexicon.int").read_text().splitlines())
    lines = (" ".join([words[row[0]]] * 2 + [phones[p] for p in row[2:]]) for row in rows)
    (lang / "phones/align_lexicon.txt").write_text("\n".join(lines))
    assert cli(*POSTERIOR).ctm
    rewrite(lang / "words.txt", lambda text: text.replace("\nTHE ", "\nTEH "))
    cli(*POSTERIOR).fails_with("align_lexicon.txt", "is THE here, but TEH")
    (lang / "oov.int").write_text("77\n")
    cli(*POSTERIOR).fails_with("oov.int")


def test_a_words_file_is_held_against_the_decodes_own_graph(cli, example):
    graph = example / "exp/graph_other"
    graph.mkdir()
    (graph / "words.txt").write_text((LANG / "words.txt").read_text().replace("\nTHE ", "\nTEH "))
    assert cli(*POSTERIOR).ctm
    (example / "exp/decode_test/log").mkdir()
    (log := example / "exp/decode_test/log/decode.1.log").write_text(
        "# gmm-latgen-faster --word-symbol-table=exp/graph_other/words.txt\n"
    )
    cli(*POSTERIOR).fails_with("TEH in the decode's graph")
    log.unlink()
    graph = graph.rename(example / "exp/graph")
    cli(*POSTERIOR).fails_with("TEH in the decode's graph")
    (graph / "words.txt").write_text((LANG / "words.txt").read_text() + "ADDED 4709\n")
    assert cli(*POSTERIOR).ctm


def test_phones_are_held_against_those_beside_the_model(cli, example):
    beside = example / "exp/phones.txt"
    beside.write_text(re.sub(r"#\d+ \d+\n", "", (LANG / "phones.txt").read_text()))
    assert cli(*POSTERIOR).ctm
    rewrite(beside, lambda text: text.replace("AA_B", "AX_B"))
    cli(*POSTERIOR).fails_with("exp/phones.txt", "AX_B")


def test_a_vosk_folder_gives_words_model_and_frames(cli, example):
    def string(text):
        return struct.pack("<i", len(text)) + text

    expected = cli(*POSTERIOR).ctm
    rows = [line.split() for line in (LANG / "words.txt").read_bytes().splitlines()][::-1]
    table = struct.pack("<i", 2125658996) + string(b"words") + struct.pack("<qq", 0, len(rows))
    table += b"".join(string(word) + struct.pack("<q", int(number)) for word, number in rows)
    header = struct.pack("<i", 2125659606) + string(b"ngram") + string(b"standard")
    for name in "am", "conf", "graph/phones":
        Path("vosk", name).mkdir(parents=True)
    Path("vosk/graph/Gr.fst").write_bytes(header + struct.pack("<ii32x", 4, 3) + 2 * table)
    Path("vosk/conf/model.conf").write_text("--beam=10\n--frame-subsampling-factor=3\n")
    shutil.copy(LANG / "phones/word_boundary.int", "vosk/graph/phones")
    shutil.copy(MDL, "vosk/am")
    shutil.copytree(DECODE, "decode")
    assert cli("apply", "decode", "--lang=vosk", "--posterior", "-o", "-").ctm == expected


def test_the_frame_shift_of_the_data_is_used_and_checked(cli, example):
    slow = (*POSTERIOR, "--frame-shift=0.06")
    expected, data = cli(*slow).ctm, ("--data", "example/data/test")
    ends = (f"{each['utterance']} {each['end']}\n" for each in jsonl(cli(*slow, "--format=jsonl")))
    (example / "data/test/frame_shift").write_text("0.02\n")
    assert cli(*POSTERIOR, *data).ctm == expected
    (example / "data/test/utt2dur").write_text("".join(ends))
    assert cli(*POSTERIOR, *data).ctm == expected
    (example / "data/test/frame_shift").write_text("0.01\n")
    cli(*POSTERIOR, *data).fails_with("frame_shift", "0.03 s long", "0.06 s")
    (example / "data/test/frame_shift").unlink()
    assert cli(*POSTERIOR, *data).ctm == expected


def test_the_best_weight_comes_from_any_kind_of_scoring(tmp_path):
    def summary(path, words, errors):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(f"| Sum/Avg| 4 {words} | 80.0 9.0 1.0 2.0 {errors} 50.0 |\n")

    summary("score_9_0.0/a.ctm.filt.sys", 900, 14.1)
    summary("score_9_0.0/a.ctm.easy.filt.sys", 300, 3.0)
    summary("score_10_0.5/a.ctm.filt.sys", 900, 12.5)
    assert find_best_scoring(tmp_path)[:2] == (10, 0.5)
    (tmp_path / "scoring/log").mkdir(parents=True)
    log = tmp_path / "scoring/log/get_ctm.10.0.5.log"
    log.write_text("# lattice-scale --lm-scale=10 ark:- ark:- | lattice-add-penalty\n")
    assert find_best_scoring(tmp_path)[:2] == (10, 0.05)
    (tmp_path / "cer_13_1.0").write_text("%WER 20.00 [ 2 / 10 ]\n")
    assert find_best_scoring(tmp_path)[:2] == (13, 1)


def test_utterances_with_no_lattice_are_counted(cli, example):
    rewrite(example / "data/test/utt2spk", lambda text: text + "lost1 s\nlost2 s\n")
    assert "lacks 2 of its 82 utterances" in cli(*POSTERIOR, "--data=example/data/test").err


def test_the_built_in_model_refuses_a_decode_with_no_evidence(cli):
    def one_path(count):
        lattices = "".join(
            toy.paths((1, f"a b {toy.WORDS[1 + at % 26]}"), key=f"u{at}") for at in range(count)
        )
        return cli("apply", *toy.write(lattices), "-o", "-")

    assert "the built-in model" in one_path(5).err and one_path(5).ctm
    one_path(100).fails_with("0 of its 300 words have a rival")
    Path("ctm").write_text("".join(f"u 1 {at} 1 a 1.00\n" for at in range(300)))
    cli("apply", "ctm", "-o", "-").fails_with("have the confidence 1.00")


def test_references_that_are_out_of_step_are_refused(cli, example):
    text = example / "data/train/text"
    keys, said = zip(*(line.split(" ", 1) for line in text.read_text().splitlines()), strict=True)
    said = [*said[:260], *said[261:], "THE END"]
    text.write_text("".join(f"{key} {words}\n" for key, words in zip(keys, said, strict=True)))
    run = cli("train", *TRAIN, "--data", text.parent, "-o", "model")
    run.fails_with("out of step")
    assert not Path("model").exists()


def test_references_in_another_order_are_refused(cli, example):
    text = example / "data/train/text"
    keys, said = zip(*(line.split(" ", 1) for line in text.read_text().splitlines()), strict=True)
    said = [*said[:200], *sorted(said[200:])]
    text.write_text("".join(f"{key} {words}\n" for key, words in zip(keys, said, strict=True)))
    cli("train", *TRAIN, "--data", text.parent, "-o", "model").fails_with("out of step")


def test_with_no_lexicon_words_are_held_against_their_lengths(cli, example):
    (example / "lang/phones/align_lexicon.int").unlink()
    assert cli(*POSTERIOR).ctm
    fields = (LANG / "words.txt").read_text().split()
    moved = zip(["<eps>", "ADDED", *fields[2::2]], fields[1::2], strict=False)
    (example / "lang/words.txt").write_text("".join(f"{word} {i}\n" for word, i in moved))
    cli(*POSTERIOR).fails_with("lengths do not fit their phones")


def test_copies_of_an_utterance_share_a_fold():
    utt2uniq = {"noisy-b1": "b1"}
    keys = ["a1", "b1", "c1", "noisy-b1", "sp0.9-a1", "sp1.1-c1"]
    originals = [original_of(key, utt2uniq) for key in keys]
    by_speaker = balanced_folds(voices([key[:-1] for key in keys], originals), np.ones(6), 6)
    for folds in by_speaker, consecutive_folds(np.array(originals, object), 6):
        assert folds.tolist() == [0, 1, 2, 1, 0, 2]


def test_a_fold_chooses_its_lm_weight_without_its_own_speech():
    from kaldi_cnerr.corpus.lm_weight import LmWeightTrials

    trials = LmWeightTrials([5, 10], ["a", "b"], np.array([[0, 3], [1, 0]]), words=5000)
    assert (trials.best(), trials.best(frozenset("b"))) == (10, 5)


def test_a_model_outlives_its_file_and_opens_from_a_directory(cli, model):
    Path("cal").mkdir()
    shutil.copy(model, "cal/calibration.mdl")
    loaded = kaldi_cnerr.load_model("cal")
    Path("cal/calibration.mdl").write_bytes(b"")
    loaded.save("again")
    assert Path("again").read_bytes() == model.read_bytes()


def test_a_string_is_not_taken_for_a_boolean():
    with pytest.raises(kaldi_cnerr.InputError, match="decode_mbr"):
        kaldi_cnerr.Reading(decode_mbr="false")
