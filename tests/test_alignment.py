"""Word alignment, on a recogniser small enough to work by hand."""

import pytest

# One-state phones: 1 silence, 2 and 3 speech. Phone p has self-loop 2p - 1 and exit 2p.
MODEL = """<TransitionModel> <Topology> <TopologyEntry> <ForPhones> 1 2 3 </ForPhones>
<State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 </State> <State> 1 </State>
</TopologyEntry> </Topology> <Triples> 3 1 0 0 2 0 1 3 0 2 </Triples> <LogProbs> [ 0 ]"""
WORDS = "<eps> 0\nsil 1\na 2\nab 3\nb 4\n<sil> 5\n"
LEXICON = "0 0 1\n1 1 1\n2 2 2\n2 2 2 3\n3 3 2 3\n4 4 3\n"


@pytest.fixture
def align(cli, tmp_path):
    (tmp_path / "phones").mkdir()
    for name, text in ("final.mdl", MODEL), ("words.txt", WORDS):
        (tmp_path / name).write_text(text)
    (tmp_path / "phones/align_lexicon.int").write_text(LEXICON)

    def run(*lattices):
        (tmp_path / "lats").write_text("".join(f"u{i}\n{x}\n" for i, x in enumerate(lattices)))
        return cli("apply", "lats", "--lang=.", "--frame-shift=1", "--posterior", "-o", "-")

    return run


def spans(run):
    return [(line.word, line.start, line.duration, line.confidence) for line in run.ctm]


@pytest.mark.parametrize("ids", ["2_1_4_3_3_6_5_2", "1_2_3_3_4_5_6_2"], ids=["reordered", "plain"])
@pytest.mark.parametrize("layout", ["0 1 3 0,0,\n1 0,0,{}\n", "0 1 0 0,0,{}\n1 2 3\n2\n"])
def test_labels_may_come_before_or_after_their_phones(align, ids, layout):
    assert spans(align(layout.format(ids))) == [("ab", 2, 5, 1)]


def test_the_next_word_settles_which_pronunciation_it_was(align):
    assert spans(align("0 1 2 0,0,4_6_5\n1 2 4 0,0,2\n2\n")) == [("a", 0, 1, 1), ("b", 1, 2, 1)]


def test_a_scored_silence_is_a_word_and_its_path_counts_once(align):
    lattice = "0 1 1 0,0,2_1_2\n0 1 4 1.098612,0,6_5_5\n1\n"
    assert spans(align(lattice)) == [("sil", 0, 2, 0.75)]


def test_a_last_word_cut_short_is_kept(align):
    assert spans(align("0 1 3 0,0,2_4_3\n1\n")) == [("ab", 1, 2, 1)]


def test_an_aligners_silence_label_is_no_word(align):
    assert spans(align("0 1 5 0,0,2_1\n1 2 4 0,0,6_5\n2\n")) == [("b", 2, 2, 1)]


def test_one_lattice_that_cannot_be_aligned_is_named_and_keeps_its_words(align):
    good, bad = "0 1 4 0,0,6_5\n1\n", "0 1 4 0,0,4_4_4\n1\n"
    run = align(good, bad, good)
    assert [line.word for line in run.ctm] == ["b", "b", "b"]
    assert "1 lattice could not be word-aligned" in run.err and ": u1" in run.err
    align(good, bad, bad).fails_with("2 of the 3", "final.mdl")
