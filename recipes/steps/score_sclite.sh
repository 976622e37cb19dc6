#!/usr/bin/env bash
# Write CTMs with confidences, score them with NIST's tools, and print the best WER with its NCE.
# The references are <data-dir>/stm, filtered by its glm if there is one, or else <data-dir>/text.
# Usage: score_sclite.sh [options] <data-dir> <lang-dir|graph-dir> <decode-dir>
#   --model <file|dir|built-in>     # score with this, not the posterior; its settings are the only ones
#   --min-lmwt <5> --max-lmwt <17> --word-ins-penalty <0.0,0.5,1.0> --beam <5>
#   --drop-noise <true|false>       # leave out words such as <UNK>
#   --mode <all|present>            # with no stm: 'present' leaves out references with no lattice
#   --language <english>            # for hubscr.pl, which applies the glm
#   --iter <final>                  # the acoustic model
#   --apply-opts <options>        # what else the model needs, such as '--second-opinion CTM'
#   --cmd <run.pl> --stage <0|1|2>  # 0: the jobs; 1: their merge; 2: scoring
# e.g.: local/cnerr/score_sclite.sh --model exp/chain/cal data/test data/lang exp/chain/decode_test

cmd=run.pl
stage=0
apply_opts=
min_lmwt=5
max_lmwt=17
word_ins_penalty=0.0,0.5,1.0
iter=final
beam=
model=
drop_noise=false
mode=all
language=english

[ -f ./path.sh ] && . ./path.sh
. parse_options.sh || exit 1
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || usage
data=$1 lang=$2 dir=$3
name=$(basename "$data")
work=$dir/scoring/sclite_$name

for sctk in "${KALDI_ROOT:-}/tools/sctk/bin" "$(dirname "$(command -v sclite)")" "$(sctk path 2> /dev/null)" ""; do
  [ ! -x "$sctk/sclite" ] || break
done
[ -n "$sctk" ] || die "sclite was not found. Install SCTK, or set KALDI_ROOT in path.sh."
[ -f "$data/stm" ] || require_files "$data/text"
require_files "$lang/words.txt"
[ "$min_lmwt" -le "$max_lmwt" ] || die "--min-lmwt is above --max-lmwt."
find_model "$dir" "$iter"
choose_scorer "$model" --beam 5 --lmwts "$(seq -s , "$min_lmwt" "$max_lmwt")" --wips="$word_ins_penalty"
fan_out "$dir" "$work" "$dir/scoring/log/get_ctm" \
  part --lang "$lang" --data "$data" --mdl "$mdl" "${scorer[@]}" ${beam:+--beam "$beam"}

# The merge is quick, so stage 2 repeats it rather than trust files of unknown age.
ctm="$dir/score_{lmwt}_{wip}/$name.ctm" stm=$data/stm suffix=
merge=("${parts[@]}" --data "$data" "${filters[@]}" -o "$ctm")
! $drop_noise || merge+=(--drop-noise)
if [ ! -f "$stm" ]; then
  stm=$work/stm suffix=.protected
  merge+=(--mode "$mode" --for-sclite "$data" "$lang" "$stm" "$ctm$suffix")
elif [ -f local/wer_ref_filter ]; then
  # The filter sees each segment's words after a made-up id, as it would in a text file.
  fields='^[[:space:]]*(([^[:space:]]+[[:space:]]+){4}[^[:space:]]+([[:space:]]+<[^[:space:]]*>)?)(.*)'
  grep -v -E '^[[:space:]]*(;;|$)' "$stm" > "$work/segments"
  sed -E "s/$fields/utt\\4 /" "$work/segments" | local/wer_ref_filter | sed 's/^[^ ]*//' > "$work/words"
  [ "$(wc -l < "$work/words")" = "$(wc -l < "$work/segments")" ] || die "local/wer_ref_filter loses lines."
  { grep '^;;' "$stm" || true; sed -E "s/$fields/\\1/" "$work/segments" | paste -d ' ' - "$work/words"; } > "$work/stm"
  stm=$work/stm
fi
"$cnerr" merge "${merge[@]}" > "$work/ctms" 2> >(grep -E 'warning:|error:' >&2)
mapfile -t ctms < "$work/ctms"

glm=none
[ ! -f "$data/glm" ] || glm=$data/glm
rm -f "$dir"/scoring/log/score.[0-9]*.log "$dir/scoring/best_wer"
# shellcheck disable=SC2086  # $cmd holds its own options
$cmd JOB=1:${#ctms[@]} "$dir/scoring/log/score.JOB.log" \
  "$(dirname "$0")/sclite_job.sh" "$sctk" "$stm" "$glm" "$language" "$work/ctms" JOB $suffix \
  || die "sclite failed. See $dir/scoring/log/score.*.log."

for ctm in "${ctms[@]}"; do
  # The raw summary's total: sentences, words, correct, sub, del, ins, errors, sentence errors, NCE.
  tr -d '|' < "$ctm.filt.raw" | where=$ctm.filt.sys awk '$1 == "Sum" {
    printf "%%WER %.2f [ %d / %d, %d ins, %d del, %d sub ] NCE %s %s\n",
      100 * $8 / ($3 ? $3 : 1), $8, $3, $7, $6, $5, (NF > 9 ? $10 : "none"), ENVIRON["where"] }'
done | LC_ALL=C sort -s -n -k 2,2 | sed -n 1p | tee "$dir/scoring/best_wer"
[ -s "$dir/scoring/best_wer" ] || die "sclite gave no summary. See $dir/scoring/log/score.*.log."
