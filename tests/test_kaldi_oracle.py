"""Our readers, aligner and consensus against Kaldi's programs."""

import pytest
from support import DECODE, LANG, MDL, agreement, kaldi_ctm, shell

pytestmark = pytest.mark.usefixtures("kaldi")

LATTICES = f"'ark:gunzip -c {DECODE}/lat.*.gz|'"
ALIGN = f"{LANG}/phones/word_boundary.int {MDL} {LATTICES}"


@pytest.fixture
def posteriors(cli):
    def run(source, *options, lang=LANG, mdl=MDL):
        known = "--lang", lang, "--mdl", mdl, "--frame-shift=0.03"
        return cli("apply", source, *known, *options, "--posterior", "-o", "-").ctm

    return run


@pytest.mark.parametrize("mbr", ["true", "false"])
def test_words_times_and_posteriors(posteriors, mbr):
    expected = kaldi_ctm(DECODE, LANG, 10, 0.03, f"--decode-mbr={mbr}")
    assert agreement(expected, posteriors(DECODE, "--decode-mbr", mbr), 0.03) > 0.985


def test_alignment_by_the_lexicon_alone(posteriors, example):
    (example / "lang/phones/word_boundary.int").unlink()
    assert posteriors(DECODE, lang=example / "lang") == posteriors(DECODE)


@pytest.mark.parametrize(
    ("command", "source"),
    [
        (f"lattice-copy {LATTICES} ark,t:lats", "lats"),
        (f"lattice-copy {LATTICES} ark,t:- | gzip > lats", "lats"),
        (f"lattice-copy --write-compact=false {LATTICES} ark:lats", "ark,s,cs:lats"),
        (f"lattice-copy --write-compact=false {LATTICES} ark,t:lats", "ark:cat lats |"),
        (f"lattice-copy {LATTICES} ark,scp:lats,lats.scp", "scp:lats.scp"),
        (f"lattice-copy {LATTICES} ark,t,scp:lats,lats.scp", "scp:lats.scp"),
        (f"lattice-push {LATTICES} ark:lats", "lats"),
        (f"lattice-align-words {ALIGN} ark:lats", "lats"),
        (f"lattice-align-words --silence-label=1 {ALIGN} ark:lats", "lats"),
    ],
)
def test_every_form_of_a_lattice_gives_the_same_words(posteriors, command, source):
    shell(command)
    expected, found = posteriors(DECODE), posteriors(source)
    assert min(agreement(expected, found, 0.03), agreement(found, expected, 0.03)) > 0.985


def test_a_best_path_keeps_its_words_and_times(posteriors, tmp_path):
    (tmp_path / "decode").mkdir()
    (tmp_path / "final.mdl").symlink_to(MDL)
    shell(f"lattice-1best --acoustic-scale=0.1 {LATTICES} ark:- | gzip > decode/lat.1.gz")
    assert agreement(kaldi_ctm(tmp_path / "decode", LANG, 10, 0.03), posteriors("decode"), 0) == 1


def test_a_text_transition_model(posteriors):
    shell(f"copy-transition-model --binary=false {MDL} text.mdl")
    assert posteriors(DECODE, mdl="text.mdl") == posteriors(DECODE)
