"""What is timed, and against what."""

from collections.abc import Iterator

from measure import Case

LMWT = {"chain": 10, "nnet": 10, "gmm": 15}
SETS = {"chain": "*", "nnet": "{libri,cv}_{train,test}", "gmm": "libri_{train,test}"}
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
    return kaldi_posteriors(
        decodes, f"{home_of(system)}/lang", f"exp/{system}/final.mdl", LMWT[system]
    )


def apply(decodes: str, model: str, options: str = "") -> str:
    lang = f"{home_of(model.split('_')[0])}/lang"
    return f"kaldi-cnerr apply {decodes} --lang {lang} --model {model}.model {options} -o out.ctm"


def api(code: str) -> str:
    return f'python -c "import sys, kaldi_cnerr as k; {code}"'


def home_of(system: str) -> str:
    """The directory that holds its lang and data directories."""
    return "chain" if system == "chain" else "."


def inputs(system: str, name: str) -> str:
    home = home_of(system)
    return f"exp/{system}/decode_{name} --lang {home}/lang --data {home}/data/{name}"


def trained(system: str, name: str = "", options: str = "", corpus: str = "libri") -> str:
    return (
        f"[ -f {system}{name}.model ] || kaldi-cnerr train {inputs(system, f'{corpus}_train')}"
        f" --lmwt {LMWT[system]} {options} -o {system}{name}.model"
    )


def repeated(name: str, copies: int, source: str = "libri_train", suffix: str = "") -> str:
    system = name.split("/")[0]
    decode, data = f"exp/{system}/decode_{source}{suffix}", f"{home_of(system)}/data/{source}"
    return f"python $BENCH/inputs.py repeat exp/{name} {copies} {decode} {data}"


def head_of_chain(name: str, utterances: int) -> tuple[str, str]:
    """The command that cuts out cv_test's first utterances, and the arguments that name them."""
    cut = f"head {name} {utterances} exp/chain/decode_cv_test chain/data/cv_test"
    arguments = f"{name} --mdl exp/chain/final.mdl --lang chain/lang --data {name}"
    return f"python $BENCH/inputs.py {cut}", arguments


def against_kaldi() -> Iterator[Case]:
    for system in LMWT:
        decodes = f"exp/{system}/decode_{SETS[system]}"
        ours, peer = apply(decodes, system), kaldi_on(system, decodes)
        yield Case(f"`apply`, all {system}", ours, peer, trained(system))
    decode = "exp/chain/decode_cv_test"
    ours, peer = apply(decode, "chain"), kaldi_on("chain", decode)
    setup = f"{trained('chain')}; python $BENCH/inputs.py large_lang large_lang 500000 chain/lang"
    yield Case("`apply`, chain's `cv_test`", ours, peer, setup)
    ours = ours.replace("chain/lang", "large_lang")
    yield Case("The same, with 500,000 words in no order", ours, peer, setup)
    for system in "nnet", "gmm":
        decodes = f"exp/{system}/decode_{SETS[system]}"
        ours, peer = apply(decodes, f"{system}_lm"), kaldi_on(system, decodes)
        setup = trained(system, "_lm", "--lm lm/tgfull.arpa.gz")
        yield Case(f"`apply` with `--lm`, all {system}", ours, peer, setup)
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
    ours = api("k.apply(sys.argv[1:], lang='lang', model='nnet.model').write_ctm('out.ctm')")
    yield Case("The API, all nnet", f"{ours} {decodes}", kaldi_on("nnet", decodes), setup)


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

    for system in "nnet", "gmm":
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
    yield calibration_on_chain()
    decode = "exp/gmm/decode_libri_test"
    yield Case(
        "`frame_weights.sh`, gmm", f"local/cnerr/frame_weights.sh data/libri_test {decode} out"
    )
    yield Case(
        "`score_sclite.sh --model`, gmm",
        f"local/cnerr/score_sclite.sh --model gmm.model {arguments}",
        setup=trained("gmm"),
    )


def calibration_on_chain() -> Case:
    """This model has no lexicon, so a copy of Kaldi's steps is made to align by word boundaries."""
    by_boundaries = (
        "s/lattice-align-words-lexicon --max-expand=10.0/lattice-align-words/;"
        " s/align_lexicon.int/word_boundary.int/"
    )
    training = "--lmwt 10 chain/data/cv_train chain/lang chain_feats exp/chain/decode_cv_train"
    sides = {"ours": "local/cnerr", "kaldi": "by_boundaries"}
    setup = [
        "mkdir by_boundaries",
        "cp steps/conf/{train,apply}_calibration.sh by_boundaries",
        f"sed -i '{by_boundaries}' by_boundaries/*",
        "awk '!seen[$1]++ { print $1, $2, 1, length($1), 0 }' chain/lang/words.txt > chain_feats",
        *(
            f"{place}/train_calibration.sh --cmd run.pl {training} chain_cal_{side}"
            for side, place in sides.items()
        ),
    ]
    ours, peer = (
        f"rm -rf out; {place}/apply_calibration.sh --cmd run.pl chain/data/cv_test chain/lang"
        f" exp/chain/decode_cv_test chain_cal_{side} out"
        for side, place in sides.items()
    )
    once = f"[ -d by_boundaries ] || {{ {' && '.join(setup)}; }}"
    return Case("`apply_calibration.sh`, chain's `cv_test`", ours, peer, once)


def at_scale() -> Iterator[Case]:
    setup = f"{trained('nnet')}; {repeated('nnet/10h', 4)}; {repeated('nnet/100h', 40)}"
    short, long = (apply(f"exp/nnet/{name}", "nnet") for name in ("10h", "100h"))
    yield Case("`apply`, 104 h in one archive", long, short, setup, "10.4 h")
    for system in LMWT:
        two, one = (apply(f"exp/{system}/20h", system, f"--jobs {jobs}") for jobs in (2, 1))
        made = f"{trained(system)}; {repeated(f'{system}/20h', 8)}"
        yield Case(f"`--jobs 2`, 21 h of {system}, wall time", two, one, made, "`--jobs 1`", "wall")
    one = apply("exp/nnet/20h", "nnet")
    both = f"{one} & {one.replace('out.ctm', 'other.ctm')} && wait $!"
    yield Case(
        "Two processes at once, wall time",
        both,
        one,
        f"{setup}; {repeated('nnet/20h', 8)}",
        "one",
        "wall",
    )
    short, long = (
        f"kaldi-cnerr train {decode} --lang lang --data {decode} --lmwt 10 -o out.model"
        for decode in ("exp/nnet/10h", "exp/nnet/100h")
    )
    yield Case("`train`, 1,079,000 words", long, short, setup, "108,000 words")
    scored = f"{setup}; {apply('exp/nnet/10h', 'nnet')}; mv out.ctm 10h.ctm"
    stm = 'awk \'{ $1 = $1 " 1 " $1 " 0 999" } 1\' exp/nnet/10h/text | sort > 10h.stm'
    yield Case(
        "`score`, 108,000 words",
        "kaldi-cnerr score 10h.ctm --ref 10h.stm",
        "sctk sclite -r 10h.stm stm -h 10h.ctm ctm -F -D -f 0 -o sum stdout",
        f"{scored}; {stm}",
        "sclite",
    )
    setup = (
        f"{trained('gmm')}; python $BENCH/inputs.py join exp/gmm/hour exp/gmm/parts"
        " exp/gmm/decode_libri_test data/libri_test"
    )
    hour, parts = (apply(f"exp/gmm/{name}", "gmm") for name in ("hour", "parts"))
    yield Case("`apply`, one lattice of an hour", hour, parts, setup, "its parts")
    score = "kaldi-cnerr score long/ctm --ref long/text"
    setup = f"{scored}; python $BENCH/inputs.py one_utterance long 25000 10h.ctm exp/nnet/10h/text"
    yield Case("`score`, one utterance of 25,000 words", score, setup=setup)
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
    libri, cv = inputs("nnet", "libri_train"), inputs("nnet", "cv_train")
    for name, command in {
        "`--help`": "--help",
        "`demo`": "demo",
        "`train`, 27,000 words": f"train {libri} -o out.model",
        "`crossval`, 7,300 words": f"crossval {cv}",
        "`train --correct`, 7,300 words": f"train {cv} --correct -o out.model",
        "`info`": "info nnet.model",
        "`apply --format jsonl`": f"apply {SCORED} --format jsonl -o out.jsonl",
        "`report --audio-mb 0`": f"report {SCORED} --audio-mb 0 -o out.html",
        "`report`, with ten utterances' audio": f"report {SCORED} -o out.html",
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


def options() -> Iterator[Case]:
    """What each costs beside the plain command, on chain's libri_test."""
    test, train = inputs("chain", "libri_test"), inputs("chain", "libri_train")
    plain = f"kaldi-cnerr apply {test} --model chain.model -o out.ctm"
    opinion = "--second-opinion exp/nnet/decode_libri_{part} --second-lang lang"
    for name, flags in {
        "correct": "--correct",
        "second-opinion": opinion,
        "transcript": "--transcript chain/data/libri_{part}/text",
    }.items():
        ours = plain.replace("chain.model", f"chain_{name}.model {flags.format(part='test')}")
        setup = f"{trained('chain')}; {trained('chain', f'_{name}', flags.format(part='train'))}"
        yield Case(f"`apply --{name}`", ours, plain, setup, "`apply`")
    score = "kaldi-cnerr score chain.ctm --data chain/data/libri_test"
    setup = f"{trained('chain')}; {plain}; mv out.ctm chain.ctm"
    for flags in "--accept-error 5", "--unit char":
        yield Case(f"`score {flags}`", f"{score} {flags}", score, setup, "`score`")
    ours = api(
        "k.train('exp/chain/decode_libri_train', lang='chain/lang', data='chain/data/libri_train',"
        " reading=k.Reading(lmwt=10))"
    )
    command = f"kaldi-cnerr train {train} --lmwt 10 -o out.model"
    yield Case("`train` in the API", ours, command, peer_name="the command")
    # This copy has no scoring, which would give the weight.
    command = (
        "kaldi-cnerr train exp/chain/once --lang chain/lang --data exp/chain/once -o out.model"
    )
    name, setup = "`train`, choosing the LM weight", repeated("chain/once", 1)
    yield Case(name, command, f"{command} --lmwt 10", setup, "with `--lmwt`")


def pretrained() -> Iterator[Case]:
    """On the first 25 utterances of chain's cv_test, with one thread."""
    cut, heard = head_of_chain("heard", 25)
    one_thread = "export OMP_NUM_THREADS=1"

    def commands(name: str, options: str) -> tuple[str, str]:
        train = f"kaldi-cnerr train {heard} --lmwt 10 {options} -o {name}.model"
        ours = f"{one_thread}; kaldi-cnerr apply {heard} --model {name}.model -o out.ctm"
        return f"{cut}; [ -f {name}.model ] || {train}", ours

    model = "facebook/wav2vec2-base-960h"
    setup, ours = commands("wav2vec2", f"--audio-model {model} --audio-cache cache")
    bare = f"{one_thread}; python $BENCH/forward.py {model} heard/wav.scp"
    for name, cache in ("an empty", "cold"), ("a full", "cache"):
        name = f"`apply` with wav2vec2 and {name} cache"
        command = f"rm -rf cold; {ours} --audio-cache {cache}"
        yield Case(name, command, bare, setup, "its forward passes")
    options = "--audio-model openai/whisper-base --audio-language en --audio-cache off"
    setup, ours = commands("whisper", options)
    yield Case("`apply` with whisper-base", f"{ours} --audio-cache off", setup=setup)
    setup, ours = commands("gpt2", "--neural-lm openai-community/gpt2")
    ours = ours.replace(heard, inputs("chain", "cv_test"))
    yield Case("`apply` with GPT-2, all of `cv_test`", ours, setup=setup)


def all_cases() -> Iterator[Case]:
    groups = against_kaldi, on_field_decodes, steps, at_scale, options, pretrained, other_work
    for group in groups:
        yield from group()
