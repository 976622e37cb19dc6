"""What is timed, and against what."""

from collections.abc import Iterator

from measure import Case

LMWT = {"nnet": 10, "gmm": 15}
SETS = {"nnet": "{libri,cv}_{train,test}", "gmm": "libri_{train,test}"}
FIELD = {
    "arabic-buckwalter": 17,
    "filipino-segments": 17,
    "indonesian": 17,
    "vietnamese-digits": 14,
}
TEST = "exp/nnet/decode_libri_test"
SCORED = f"{TEST} --lang lang --data data/libri_test --model nnet.model"


def kaldi_posteriors(decodes: str, lang: str, mdl: str, lmwt: int, beam: str = "5") -> str:
    prune = f"| lattice-prune --inv-acoustic-scale={lmwt} --beam={beam} ark:- ark:-"
    return (
        f"gunzip -c {decodes}/lat.*.gz {prune * (beam != 'inf')}"
        f" | lattice-align-words {lang}/phones/word_boundary.int {mdl} ark:- ark:-"
        f" | lattice-to-ctm-conf --inv-acoustic-scale={lmwt} ark:- out.ctm"
    )


def kaldi_on(system: str, decodes: str) -> str:
    return kaldi_posteriors(decodes, "lang", f"exp/{system}/final.mdl", LMWT[system])


def apply(decodes: str, model: str, options: str = "") -> str:
    return f"kaldi-cnerr apply {decodes} --lang lang --model {model}.model {options} -o out.ctm"


def trained(system: str, name: str = "", options: str = "") -> str:
    return (
        f"[ -f {system}{name}.model ] || kaldi-cnerr train exp/{system}/decode_libri_train"
        f" --lang lang --data data/libri_train {options} -o {system}{name}.model"
    )


def repeated(name: str, copies: int, source: str = "libri_train", suffix: str = "") -> str:
    decode = f"exp/{name.split('/')[0]}/decode_{source}{suffix}"
    return f"python $BENCH/inputs.py repeat exp/{name} {copies} {decode} data/{source}"


def against_kaldi() -> Iterator[Case]:
    for name, label, options in ("", "", ""), ("_lm", " with `--lm`", "--lm lm/tgfull.arpa.gz"):
        for system in LMWT:
            decodes = f"exp/{system}/decode_{SETS[system]}"
            ours, peer = apply(decodes, system + name), kaldi_on(system, decodes)
            yield Case(f"`apply`{label}, all {system}", ours, peer, trained(system, name, options))
    setup = f"{trained('nnet')}; {repeated('nnet/text', 4, 'libri_test', '_rescored')}"
    for name, decode in (
        ("4.8 h of text lattices", "text"),
        ("undeterminized", "decode_libri_test_raw"),
    ):
        decode = f"exp/nnet/{decode}"
        yield Case(f"`apply`, {name}", apply(decode, "nnet"), kaldi_on("nnet", decode), setup)
    job = "exp/nnet/decode_libri_test/lat.1.gz"
    peer = kaldi_on("nnet", TEST).replace("lat.*.gz", "lat.1.gz")
    yield Case("`apply`, one job of 20 minutes", apply(job, "nnet"), peer, setup)
    decodes = f"exp/nnet/decode_{SETS['nnet']}"
    code = (
        "import sys, kaldi_cnerr as k;"
        " k.apply(sys.argv[1:], lang='lang', model='nnet.model').write_ctm('out.ctm')"
    )
    yield Case(
        "The API, all nnet", f'python -c "{code}" {decodes}', kaldi_on("nnet", decodes), setup
    )


def on_chain() -> Iterator[Case]:
    setup = (
        "[ -f chain.model ] || kaldi-cnerr train chain/exp/decode_libri_train --lang chain/lang"
        " --data chain/data/libri_train --lmwt 10 -o chain.model"
    )
    for name, decodes in ("all chain", "*"), ("chain's `cv_test`", "cv_test"):
        decodes = f"chain/exp/decode_{decodes}"
        ours = f"kaldi-cnerr apply {decodes} --lang chain/lang --model chain.model -o out.ctm"
        peer = kaldi_posteriors(decodes, "chain/lang", "chain/exp/final.mdl", 10)
        yield Case(f"`apply`, {name}", ours, peer, setup)


def on_field_decodes() -> Iterator[Case]:
    deep = [("usc-phones-deep", 7, "5"), ("usc-phones-deep", 7, "inf")]
    for name, lmwt, beam in [*deep, *((name, lmwt, "") for name, lmwt in FIELD.items())]:
        case = f"field/decodes/{name}"
        yield Case(
            f"`apply`, {name}" + f", both at beam {beam}" * bool(beam),
            f"kaldi-cnerr apply {case}/exp/decode --lang {case}/lang --lmwt {lmwt}"
            f" --beam {beam or 'inf'} -o out.ctm",
            kaldi_posteriors(
                f"{case}/exp/decode", f"{case}/lang", f"{case}/exp/final.mdl", lmwt, beam or "5"
            ),
        )


def steps() -> Iterator[Case]:
    def step(
        name: str, script: str, arguments: str, setup: str = "", home: str = "steps/conf"
    ) -> Case:
        ours, peer = (
            f"rm -rf out; {place}/{script} --cmd run.pl {arguments.format(side=side)}"
            for place, side in (("local/cnerr", "ours"), (home, "kaldi"))
        )
        return Case(f"`{script}`, {name}", ours, peer, setup)

    for system in LMWT:
        arguments = f"data/libri_test lang exp/{system}/decode_libri_test"
        yield step(f"16 LM weights, {system}", "get_ctm_conf.sh", arguments)
    yield step("gmm", "get_ctm_conf_fast.sh", f"--lmwt 15 {arguments} out", home="steps")
    # Kaldi's step keeps its lattice depths from run to run, so each run starts afresh.
    training = "--lmwt 15 data/libri_train lang word_feats exp/gmm/decode_libri_train"
    word_feats = (
        "[ -f word_feats ] || { steps/conf/parse_arpa_unigrams.py lang/words.txt"
        " lm/tgsmall.arpa.gz - | awk '{ print $1, $2, 1, length($1), $3 }' > word_feats; }"
    )
    yield step("gmm", "train_calibration.sh", f"{training} out", word_feats)
    calibrations = " && ".join(
        f"{place}/train_calibration.sh --cmd run.pl {training} cal_{side}"
        for place, side in (("local/cnerr", "ours"), ("steps/conf", "kaldi"))
    )
    yield step(
        "gmm",
        "apply_calibration.sh",
        f"{arguments} cal_{{side}} out",
        f"{word_feats}; {calibrations}",
    )
    decode = "exp/gmm/decode_libri_test"
    yield Case(
        "`frame_weights.sh`, gmm", f"local/cnerr/frame_weights.sh data/libri_test {decode} out"
    )
    yield Case(
        "`score_sclite.sh --model`, gmm",
        f"local/cnerr/score_sclite.sh --model gmm.model {arguments}",
        setup=trained("gmm"),
    )


def at_scale() -> Iterator[Case]:
    setup = f"{trained('nnet')}; {repeated('nnet/10h', 4)}; {repeated('nnet/100h', 40)}"
    short, long = (apply(f"exp/nnet/{name}", "nnet") for name in ("10h", "100h"))
    yield Case("`apply`, 104 h in one archive", long, short, setup, "10.4 h")
    for system in LMWT:
        two, one = (apply(f"exp/{system}/10h", system, f"--jobs {jobs}") for jobs in (2, 1))
        made = f"{trained(system)}; {repeated(f'{system}/10h', 4)}"
        yield Case(
            f"`--jobs 2`, 10.4 h of {system}, wall time", two, one, made, "`--jobs 1`", "wall"
        )
    short, long = (
        f"kaldi-cnerr train {decode} --lang lang --data {decode} --lmwt 10 -o out.model"
        for decode in ("exp/nnet/10h", "exp/nnet/100h")
    )
    yield Case("`train`, 1,079,000 words", long, short, setup, "108,000 words")
    stm = 'awk \'{ $1 = $1 " 1 " $1 " 0 999" } 1\' exp/nnet/10h/text | sort > 10h.stm'
    yield Case(
        "`score`, 108,000 words",
        "kaldi-cnerr score 10h.ctm --ref 10h.stm",
        "sctk sclite -r 10h.stm stm -h 10h.ctm ctm -F -D -f 0 -o sum stdout",
        f"{setup}; {apply('exp/nnet/10h', 'nnet')}; mv out.ctm 10h.ctm; {stm}",
        "sclite",
    )
    setup = (
        f"{trained('gmm')}; python $BENCH/inputs.py join exp/gmm/hour exp/gmm/parts"
        " exp/gmm/decode_libri_test data/libri_test"
    )
    hour, parts = (apply(f"exp/gmm/{name}", "gmm") for name in ("hour", "parts"))
    yield Case("`apply`, one lattice of an hour", hour, parts, setup, "its parts")
    score = "kaldi-cnerr score hour.ctm --ref exp/gmm/hour/text"
    setup = f"{setup}; {hour}; mv out.ctm hour.ctm"
    yield Case("`score`, one utterance of an hour", score, setup=setup)
    yield Case("`score --segments`, the same", f"{score} --segments", score, setup, "`score`")
    copies = "for n in $(seq 600); do sed s/^/$n-/ pocketsphinx/libri_test.ctm; done > many.ctm"
    yield Case(
        "`apply`, a CTM of a million words",
        "kaldi-cnerr apply million.ctm -o out.ctm",
        setup=f"{copies}; head -n 1000000 many.ctm > million.ctm",
    )


def other_work() -> Iterator[Case]:
    """On nnet's libri_test, which is 1.2 h, unless it says otherwise."""
    setup = (
        f"{trained('nnet')}; kaldi-cnerr convert {TEST} --lang lang -o test.sau;"
        f" kaldi-cnerr convert {TEST} --lang lang --format networks -o test.networks"
    )
    formats, times = "field/formats", "--times test.sau.times --frame-shift 0.03"
    libri, cv = (
        f"exp/nnet/decode_{name} --lang lang --data data/{name}"
        for name in ("libri_train", "cv_train")
    )
    for name, command in {
        "`--help`": "--help",
        "`demo`": "demo",
        "`train`, 27,000 words": f"train {libri} -o out.model",
        "`crossval`, 7,300 words": f"crossval {cv}",
        "`apply --format jsonl`": f"apply {SCORED} --format jsonl -o out.jsonl",
        "`report`": f"report {SCORED} -o out.html",
        "`select`": f"select {SCORED} --hours 0.6 -o selected",
        "`weights`": f"weights {SCORED} -o out.ark",
        "`convert` to sausages": f"convert {TEST} --lang lang -o out.sau",
        "`convert` to features": f"convert {TEST} --lang lang --format features -o out.ark",
        "`apply`, sausages": f"apply test.sau {times} --lang lang -o out.ctm",
        "`apply`, saved networks": "apply test.networks --model nnet.model -o out.ctm",
        "`apply`, 116 PocketSphinx lattices": "apply pocketsphinx/libri_test -o out.ctm",
        "`apply`, their CTM": "apply pocketsphinx/libri_test.ctm -o out.ctm",
        "`apply`, 4 HTK networks": f"apply {formats}/htk-confusion-network -o out.ctm",
        "`apply`, an SRILM mesh": f"apply {formats}/srilm-mesh/nbest-rover* -o out.ctm",
        "`apply`, a Vosk result": f"apply {formats}/vosk/russian.json -o out.ctm",
    }.items():
        yield Case(name, f"kaldi-cnerr {command}", setup=setup)


def listening() -> Iterator[Case]:
    """On the first 25 utterances of chain's cv_test."""
    cut = "python $BENCH/inputs.py head heard 25 chain/exp/decode_cv_test chain/data/cv_test"
    inputs = "heard --mdl chain/exp/final.mdl --lang chain/lang --data heard"
    model = "facebook/wav2vec2-base-960h"
    setup = (
        f"{cut}; [ -f heard.model ] || kaldi-cnerr train {inputs} --lmwt 10 --audio-model {model}"
        " --audio-cache cache -o heard.model"
    )
    one_thread = "export OMP_NUM_THREADS=1"
    bare = f"{one_thread}; python $BENCH/forward.py {model} heard/wav.scp"
    for name, cache, first in ("an empty", "cold", "rm -rf cold; "), ("a full", "cache", ""):
        ours = f"kaldi-cnerr apply {inputs} --model heard.model --audio-cache {cache} -o out.ctm"
        name = f"`apply` with wav2vec2 and {name} cache"
        yield Case(name, f"{one_thread}; {first}{ours}", bare, setup, "its forward passes")


def all_cases() -> Iterator[Case]:
    groups = on_chain, against_kaldi, on_field_decodes, steps, at_scale, listening, other_work
    for group in groups:
        yield from group()
