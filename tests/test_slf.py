"""The formats of HTK and SRILM, against sums worked by hand from their definitions."""

import math

import pytest
import samples

from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.readers.htk_lattice import read_slf
from kaldi_cnerr.readers.htk_network import read_htk_network
from kaldi_cnerr.readers.srilm_mesh import read_meshes


def rivals(header="", link=("", ""), node=("", ""), word="cat"):
    """`cat` or `cap` from 0 to 0.5 s, with these fields on their links and their nodes."""
    return f"""VERSION=1.0 {header}
N=4 L=4
I=0 t=0
I=1 t=0.5 W={word} {node[0]}
I=2 t=0.5 W=cap {node[1]}
I=3 t=0.5
J=0 S=0 E=1 {link[0]}
J=1 S=0 E=2 {link[1]}
J=2 S=1 E=3
J=3 S=2 E=3
"""


@pytest.fixture
def read(cli, tmp_path):
    def run(text):
        (tmp_path / "utt.slf").write_text(text)
        return cli("apply", "utt.slf", "--posterior", "-o", "-")

    return run


@pytest.mark.parametrize("place", ["link", "node"])
@pytest.mark.parametrize(
    ("header", "cat", "cap", "log_odds"),
    [
        ("", "a=-100 l=-2", "a=-130 l=-1", 2),
        ("acscale=0.1", "a=-100 l=-2", "a=-130 l=-1", 2),
        ("wdpenalty=0", "acoustic=-1 language=-2", "acoustic=-3 language=-1", 1),
        ("lmscale=0", "a=-1 l=-9", "a=-2 l=-1", 1),
        ("lmscale=5", "a=-5 ngram=-1", "a=0 n=-3", 1),
        ("lmscale=1 ngscale=5", "a=-5 n=-1", "a=0 n=-3", 1),
        ("lmscale=2 ngscale=4", "l=-2 n=-1", "l=-1 n=-2", 1),
        ("lmscale=2", "l=-1 n=-9", "l=-2 n=-1", 1),
        ("lmscale=2 prscale=4", "r=0", "r=-1", 2),
        ("duscale=2 x1scale=1", "ds=-1 x1=-1 x2=-9", "ds=-2 x1=0 x2=0", 1),
        ("base=0 lmscale=1 wdpenalty=0.5", "a=0.3", "a=0.2 l=0.5", math.log(3)),
        ("base=10 lmscale=1", "a=-1 # l=-9", "a=-2", math.log(10)),
    ],
)
def test_scores_and_scales(read, place, header, cat, cap, log_odds):
    [line] = read(rivals(header, **{place: (cat, cap)})).ctm
    assert line.word == "cat"
    assert line.confidence == pytest.approx(1 / (1 + math.exp(-log_odds)), abs=0.006)


def test_a_links_score_overrides_its_nodes(read):
    [line] = read(rivals("lmscale=1", link=("a=0", ""), node=("a=-9", "a=-1.0986"))).ctm
    assert (line.word, line.confidence) == ("cat", 0.75)


def test_posteriors_on_nodes(read):
    text = rivals(node=("p=0.75", "p=0.25")).replace("I=0", "I=0 p=1").replace("I=3", "I=3 p=1")
    assert [(line.word, line.confidence) for line in read(text).ctm] == [("cat", 0.75)]


@pytest.mark.parametrize(
    ("written", "word"),
    [
        ("'new york'", "new_york"),
        (r"new\ york", "new_york"),
        ('"e l=-9 #"', "e_l=-9_#"),
        ("'\"'", '"'),
        (r"\'n\'", "'n'"),
        ("'em", "'em"),
        ("#1", "#1"),
        (r"\303\2511", "é1"),
        (r"\0303\0251", "é"),
        (r"\037777777703\037777777651", "é"),
    ],
)
def test_quoting(read, written, word):
    [line] = read(rivals("lmscale=1", link=("l=0", "l=-1.0986"), word=written)).ctm
    assert (line.word, line.confidence) == (word, 0.75)


def test_tools_that_never_quote(read):
    from_kaldi = rivals(link=("v=0.000000 l=0", "v=0.000000 l=-1"), word="'n'")
    for text in from_kaldi, samples.POCKETSPHINX.replace("W=a", "W='n'"):
        assert read(text).ctm[0].word == "'n'"


BACKWARD = """dir=b
N=4 L=3
I=0 t=0.4 W=c
I=1 t=0.3 W=a
I=2 t=0.1 W=<s>
I=3 t=0
J=0 S=0 E=1
J=1 S=1 E=2
J=2 S=2 E=3
"""


@pytest.mark.parametrize(
    "text",
    [
        samples.HTK.replace("<s>", "!SENT_START"),
        samples.HTK.replace("W=!NULL", "W=!SENT_START"),
        samples.HTK.replace("lmscale", "base=1.0001 lmscale"),
        "# Not from PocketSphinx\n" + samples.HTK,
        samples.HTK.replace("t=0.3 W=a", "t=0.3").replace("S=1 E=2", "S=1 E=2 W=a"),
        samples.POCKETSPHINX.split("\n", 1)[1],
        BACKWARD,
    ],
)
def test_a_nodes_time_means_what_its_writer_meant(read, text):
    spans = [(line.start, line.duration) for line in read(text).ctm]
    assert spans == [(0.1, 0.2), (0.3, 0.1)]


def test_several_lattices_need_no_version():
    text = "".join(f"U={key}\nN=2 L=1\nJ=0 S=0 E=1 W=a p=0\n" for key in "xy")
    graphs = read_slf(text.encode(), "both.slf")
    assert [(graph.key, len(graph)) for graph in graphs] == [("x", 3), ("y", 3)]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (rivals("lmscale=-1"), "scale is -1"),
        (rivals("base=1", link=("a=-1", "")), "base is 1"),
        (rivals("S=inner"), "sub-lattices"),
        (BACKWARD.replace("dir=b", "dir=f"), "ends before it starts"),
    ],
)
def test_a_contradictory_lattice_is_refused(read, text, phrase):
    read(text).fails_with("utt.slf", phrase)


def test_a_networks_times_give_the_order_of_its_slots():
    head, *slots = samples.HTK_NETWORK.split("k=")
    forward = "k=".join([head, *reversed(slots)])
    [one], [other] = (read_htk_network(t.encode(), "u") for t in (forward, samples.HTK_NETWORK))
    assert one == other and one.entries[0][0] == "<s>"


def test_only_an_empty_mesh_has_no_mass():
    [empty] = read_meshes(b"numaligns 0\n## Nothing was heard.\nposterior 0\n", "u")
    assert empty.entries == []
    with pytest.raises(FormatError, match="total posterior is 0"):
        list(read_meshes(samples.MESH.replace("posterior 2", "posterior 0").encode(), "u"))
