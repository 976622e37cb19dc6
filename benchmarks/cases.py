"""What is timed, and against what."""

from collections.abc import Iterator

from measure import Case

LMWT = {"nnet": 10, "gmm": 15}
SETS = {"nnet": "{libri,cv}_{train,test}", "gmm": "libri_{train,test}"}


def kaldi_posteriors(archives: str, lang: str, mdl: str, lmwt: int, beam: str = "5") -> str:
    prune = f"| lattice-prune --inv-acoustic-scale={lmwt} --beam={beam} ark:- ark:-"
    return (
        f"gunzip -c {archives} {prune * (beam != 'inf')}"
        f" | lattice-align-words {lang}/phones/word_boundary.int {mdl} ark:- ark:-"
        f" | lattice-to-ctm-conf --inv-acoustic-scale={lmwt} ark:- out.ctm"
    )


def trained(system: str, name: str = "", options: str = "") -> str:
    """Make `SYSTEM[NAME].model` unless it is there."""
    return (
        f"[ -f {system}{name}.model ] || kaldi-cnerr train exp/{system}/decode_libri_train"
        f" --lang lang --data data/libri_train {options} -o {system}{name}.model"
    )


def applying() -> Iterator[Case]:
    for system, lmwt in LMWT.items():
        decodes = f"exp/{system}/decode_{SETS[system]}"
        yield Case(
            f"`apply`, all {system} decodes",
            f"kaldi-cnerr apply {decodes} --lang lang --model {system}.model -o out.ctm",
            kaldi_posteriors(f"{decodes}/lat.*.gz", "lang", f"exp/{system}/final.mdl", lmwt),
            setup=trained(system),
        )


def steps() -> Iterator[Case]:
    def step(name: str, script: str, arguments: str, setup: str = "") -> Case:
        ours, peer = (
            f"rm -rf out; {place}/{script} --cmd run.pl {arguments.format(side=side)}"
            for place, side in (("local/cnerr", "ours"), ("steps/conf", "kaldi"))
        )
        return Case(f"`{script}`, {name}", ours, peer, setup=setup)

    training = "--lmwt 15 data/libri_train lang word_feats exp/gmm/decode_libri_train"
    word_feats = (
        "[ -f word_feats ] || { steps/conf/parse_arpa_unigrams.py lang/words.txt"
        " lm/tgsmall.arpa.gz - | awk '{ print $1, $2, 1, length($1), $3 }' > word_feats; }"
    )
    calibrations = "; ".join(
        f"{place}/train_calibration.sh --cmd run.pl {training} cal_{side}"
        for place, side in (("local/cnerr", "ours"), ("steps/conf", "kaldi"))
    )
    yield step(
        "gmm libri_test",
        "apply_calibration.sh",
        "data/libri_test lang exp/gmm/decode_libri_test cal_{side} out",
        f"set -e; {word_feats}; {calibrations}",
    )


def all_cases() -> Iterator[Case]:
    yield from applying()
    yield from steps()
