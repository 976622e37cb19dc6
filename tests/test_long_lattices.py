"""Many lattices joined into one give the words of the parts."""

import difflib

import pytest
from support import DECODE, LANG, MDL, shell

KNOWN = "--lang", LANG, "--mdl", MDL, "--posterior", "-o", "-"


def joined(lattices):
    lines, first = ["whole"], 0
    for text in lattices:
        rows = [line.split() for line in text.splitlines()[1:]]
        following = first + 1 + max(int(row[0]) for row in rows)
        for state, *rest in rows:
            target, rest = (
                (first + int(rest[0]), rest[1:]) if len(rest) > 1 else (following, ["0", *rest])
            )
            lines.append(f"{first + int(state)} {target} {' '.join(rest)}")
        first = following
    return "\n".join([*lines, f"{first}\n\n"])


@pytest.mark.parametrize("with_a_cut", [False, True])
def test_a_joined_lattice(kaldi, cli, tmp_path, with_a_cut):
    parts = shell(f"lattice-copy 'ark:gunzip -c {DECODE}/lat.*.gz|' ark,t:-").split("\n\n")[:-1]
    if with_a_cut:  # A decoder that stopped in the first phone of a word.
        fields = next(f for f in map(str.split, parts[0].splitlines()) if f[0] == "0")
        ids = fields[3].split(",")[2].split("_")
        parts.insert(40, f"{parts[39].split()[0]}+\n0 1 {fields[2]} 0,0,{'_'.join(ids[:10])}\n1")
    (tmp_path / "parts").write_text("\n\n".join(parts) + "\n\n")
    (tmp_path / "whole").write_text(joined(parts))
    apart, whole = (cli("apply", name, *KNOWN) for name in ("parts", "whole"))
    assert "warning" not in whole.err
    words = ([line.word for line in run.ctm] for run in (apart, whole))
    assert difflib.SequenceMatcher(None, *words, autojunk=False).ratio() > 0.99
    lengths = (sum(line.duration for line in run.ctm) for run in (apart, whole))
    assert next(lengths) == pytest.approx(next(lengths), rel=0.005)
