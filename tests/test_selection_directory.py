"""The data directory that `select` writes, and what it may replace."""

import os
import random
from pathlib import Path

import pytest
from support import shell
from test_selection import table, validate

from kaldi_cnerr.tasks import select as selecting

RUNS = "--runs", "--min-words=1"
CTM = "a-1 1 0.2 0.5 one 0.99\na-1 1 0.7 0.5 two 0.1\na-1 1 1.2 0.5 three 0.99\nb-1 1 0 1 no 0.1\n"
FIRST_ONLY = "--max-wer=50"
EVERY_TABLE = {
    "utt2spk": "a-1 a\nb-1 b\n",
    "spk2utt": "a a-1\nb b-1\n",
    "segments": "a-1 ra 10 12\nb-1 rb 0 2\n",
    "wav.scp": "ra sox 'a  a' - |\nrb b.wav\n",
    "reco2file_and_channel": "ra ra A\nrb rb A\n",
    "reco2dur": "ra 20\nrb 30\n",
    "feats.scp": "a-1 f.ark:1\nb-1 f.ark:9\n",
    "vad.scp": "a-1 v.ark:1\nb-1 v.ark:9\n",
    "cmvn.scp": "a c.ark:1\nb c.ark:9\n",
    "utt2dur": "a-1 2\nb-1 2\n",
    "utt2num_frames": "a-1 198\nb-1 198\n",
    "utt2lang": "a-1 en\nb-1 cy\n",
    "utt2uniq": "a-1 x\nb-1 y\n",
    "utt2warp": "a-1 0.9\nb-1 1.1\n",
    "spk2warp": "a 0.9\nb 1.1\n",
    "spk2gender": "a f\nb m\n",
    "frame_shift": "0.01\n",
    "stm": ";; first\nra A a 0 5 so\nra A a 10 12 one to three\n;; second\nrb A b 0 2 yes\n",
}


@pytest.fixture
def select(cli):
    def run(*options, tables=EVERY_TABLE, ctm=CTM, output="out"):
        Path("data").mkdir(exist_ok=True)
        Path("in.ctm").write_text(ctm)
        for name, text in tables.items():
            Path("data", name).write_text(text)
        return cli("select", "in.ctm", "--data=data", "--posterior", *options, "-o", output)

    return run


def contents(directory):
    return {path.name: path.read_text() for path in Path(directory).iterdir() if path.is_file()}


def test_every_table_is_cut(select):
    select(FIRST_ONLY)
    validate("out")
    first_lines = {name: text.splitlines(keepends=True)[0] for name, text in EVERY_TABLE.items()}
    stm = ";; first\n;; second\nra A a 0 5 so\nra A a 10 12 one to three\n"
    wanted = first_lines | {"stm": stm}
    assert {name: contents("out")[name] for name in wanted} == wanted
    if root := os.environ.get("KALDI_ROOT"):
        here = Path.cwd()
        subset = f"utils/subset_data_dir.sh --utt-list {here}/out/text {here}/data {here}/kaldi"
        shell(subset, cwd=f"{root}/egs/wsj/s5")
        assert contents("kaldi") == wanted


def test_runs_keep_the_tables_that_hold_for_them(select):
    done = select(*RUNS)
    tables = validate("out")
    of_features = {"feats.scp", "vad.scp", "cmvn.scp", "utt2num_frames", "frame_shift"}
    assert EVERY_TABLE.keys() - contents("out").keys() == of_features
    assert all(name in done.err for name in of_features)
    assert tables["utt2uniq"] == {"a-1-00000100": "x", "a-1-00001200": "x"}
    assert list(tables["utt2dur"].values()) == ["0.600", "0.600"]
    assert list(tables["utt2warp"].values()) == ["0.9", "0.9"]


def test_runs_keep_their_channel(select):
    tables = {"segments": "a-1 call 10 12 1\nb-1 call 10 12 0\n", "wav.scp": "call c.wav\n"}
    select(*RUNS, tables=tables)
    assert list(table("out/segments").values()) == ["call 10.100 10.700 1", "call 11.200 11.800 1"]


def test_runs_that_start_together_are_both_kept(select):
    ctm = "".join(f"u 1 0 0 {word} {0.1 if word == 'b' else 1}\n" for word in "abc")
    select(*RUNS, tables={"wav.scp": "u u.wav\n", "utt2dur": "u 1\n"}, ctm=ctm)
    assert sorted(validate("out")["text"].values()) == ["a", "c"]


def test_an_stm_is_cut_by_file_and_channel(select):
    sides = {
        "reco2file_and_channel": "ra call A\nrb call B\n",
        "stm": "call A a 10 12 one\ncall B b 0 2 yes\nother A c 0 2 so\n",
    }
    select(FIRST_ONLY, tables=EVERY_TABLE | sides)
    assert contents("out")["stm"] == "call A a 10 12 one\n"


def test_renamed_recordings_are_renamed_in_every_table(select):
    tables = {
        "utt2spk": "a-1 z\nb-1 y\n",
        "wav.scp": "a-1 a.wav\nb-1 b.wav\n",
        "stm": "a-1 1 z 0 2 one\nb-1 1 y 0 2 yes\n",
    }
    select("--hours=1", tables=tables)
    assert validate("out")["wav.scp"] == {"y-b-1": "b.wav", "z-a-1": "a.wav"}
    assert table("out/utt2uniq") == {"y-b-1": "b-1", "z-a-1": "a-1"}
    assert contents("out")["stm"] == "y-b-1 1 y 0 2 yes\nz-a-1 1 z 0 2 one\n"


def test_ids_stay_distinct_when_their_prefixes_would_join_them(select):
    tables = {"utt2spk": "b-c a\nc a-b\nz a\n", "wav.scp": "b-c 1\nc 2\nz 3\n"}
    select("--hours=1", tables=tables, ctm="b-c 1 0 1 x 0.9\nc 1 0 1 y 0.8\nz 1 0 1 z 0.7\n")
    assert validate("out")["text"] == {"1-a-b-c": "x", "1-a-z": "z", "2-a-b-c": "y"}


@pytest.mark.parametrize("seed", range(16))
def test_any_speaker_names_give_a_valid_directory(select, seed):
    chance = random.Random(seed)

    def names(count):
        tails = (chance.choices("!+-.0_aé", k=chance.randint(0, 2)) for _ in range(count))
        return sorted({"a" + "".join(tail) for tail in tails})

    speakers = names(chance.choice([2, 4, 30]))
    utt2spk = {key: chance.choice(speakers) for key in names(30)}
    tables = {
        "utt2spk": "".join(f"{key} {speaker}\n" for key, speaker in utt2spk.items()),
        "wav.scp": "".join(f"{key} {key}.wav\n" for key in utt2spk),
        "spk2gender": "".join(f"{speaker} f\n" for speaker in speakers),
    }
    ctm = "".join(f"{key} 1 0 1 {key} 0.{900 + n}\n" for n, key in enumerate(utt2spk))
    select(*(RUNS if seed % 2 else ["--hours=1"]), tables=tables, ctm=ctm)
    out = validate("out")
    assert {word: out["utt2spk"][name] for name, word in out["text"].items()} == utt2spk
    for name, word in out["text"].items():
        recording = out["segments"][name].split()[0] if "segments" in out else name
        assert out["wav.scp"][recording] == f"{word}.wav"


def correct_a_word():
    """With the same size and date as before."""
    text = Path("out/text")
    before = text.stat()
    text.write_text(text.read_text().replace("two", "too"))
    os.utime(text, ns=(before.st_atime_ns, before.st_mtime_ns))


def link_a_table():
    Path("out/text").rename("text")
    Path("out/text").symlink_to("../text")


@pytest.mark.parametrize(
    "change",
    [
        correct_a_word,
        link_a_table,
        lambda: Path("out/notes").write_text("mine"),
        lambda: Path("out/split2").mkdir(),
        lambda: Path("out/feats.scp").unlink(),
        lambda: Path("out/.checksums").unlink(),
        lambda: Path("out/.checksums").write_text("mine"),
    ],
)
def test_a_changed_selection_is_not_replaced(select, change):
    select(FIRST_ONLY)
    change()
    before = contents("out")
    select("--hours=1").fails_with("did not write")
    assert contents("out") == before


def test_a_correction_made_while_select_runs_is_kept(select, monkeypatch):
    select(FIRST_ONLY)
    within_limits = selecting._within_limits
    monkeypatch.setattr(
        selecting, "_within_limits", lambda *given: correct_a_word() or within_limits(*given)
    )
    select("--hours=1").fails_with("did not write: text")
    assert table("out/text") == {"a-1": "one too three"}


def test_an_unchanged_selection_is_replaced_whatever_its_dates(select):
    select(*RUNS)
    os.utime("out/text", (2**31, 2**31))
    select("--hours=1")
    assert list(validate("out")["text"]) == ["a-1", "b-1"]


def test_the_source_is_not_replaced_by_way_of_a_link(select):
    select("--hours=1")
    Path("data/wav.scp").unlink()
    Path("data/wav.scp").symlink_to("../out/wav.scp")
    for output in "out", "data":
        select(FIRST_ONLY, tables={}, output=output).fails_with("holds the")
