#!/usr/bin/env bash
# Write CTMs with confidences, score them with NIST's tools, and print the best WER with its NCE.
# The references are <data-dir>/stm, filtered by its glm if there is one, or else <data-dir>/text.
# Usage: score_sclite.sh [options] <data-dir> <lang-dir|graph-dir> <decode-dir>
#   --model <file|dir|built-in>     # score with this, not the posterior; its settings are the only ones
#   --min-lmwt <5> --max-lmwt <17> --word-ins-penalty <0.0,0.5,1.0> --beam <5>
#   --decode-mbr <true|false>       # false keeps the best path's words
#   --drop-noise <true|false>       # leave out words such as <UNK>
#   --mode <all|present>            # with no stm: 'present' leaves out references with no lattice
#   --language <english>            # for hubscr.pl, which applies the glm
#   --iter <final>                  # the acoustic model
#   --apply-opts <options>          # what else the model needs, such as '--second-opinion CTM'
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
decode_mbr=
model=
drop_noise=false
mode=all
language=english

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=score_dirs.sh
. "$(dirname "$0")/score_dirs.sh"
[ $# = 3 ] || usage
data=$1 lang=$2 dir=$3
name=$(basename "$data")

for sctk in "${KALDI_ROOT:-}/tools/sctk/bin" "$(dirname "$(command -v sclite)")" "$(sctk path 2> /dev/null)" ""; do
  [ ! -x "$sctk/sclite" ] || break
done
[ -n "$sctk" ] || die "sclite was not found. Install SCTK, or set KALDI_ROOT in path.sh."
[ -f "$data/stm" ] || require_files "$data/text"
lmwts=$(lmwt_range "$min_lmwt" "$max_lmwt")
find_model "$dir" "$lang" "$iter"
find_filters
choose_scorer "$model" --beam 5 --lmwts "$lmwts" --wips="$word_ins_penalty"
fan_out "$dir" "$dir/scoring" get_ctm part --lang "$lang" --data "$data" --mdl "$mdl" \
  "${scorer[@]}" ${beam:+--beam "$beam"} ${decode_mbr:+--decode-mbr "$decode_mbr"}

# The merge is quick, so stage 2 repeats it rather than trust files of unknown age.
pattern="score_{lmwt}_{wip}" stm=$data/stm
merge=(--data "$data" "${filters[@]}")
[ "$drop_noise" = false ] || merge+=(--drop-noise)
if [ ! -f "$stm" ]; then
  stm=$work/stm
  merge+=(--mode "$mode" --for-sclite "$data" "$stm" "$work/new/$pattern/ctm.protected")
elif [ -n "$ref_filter" ]; then
  # The filter sees each segment's words after a made-up id, as it would in a text file.
  fields='^[[:space:]]*(([^[:space:]]+[[:space:]]+){4}[^[:space:]]+([[:space:]]+<[^[:space:]]*>)?)(.*)'
  grep -v -E '^[[:space:]]*(;;|$)' "$stm" > "$work/segments"
  sed -E "s/$fields/utt\\4 /" "$work/segments" | "$ref_filter" | sed 's/^[^ ]*//' > "$work/words"
  [ "$(wc -l < "$work/words")" = "$(wc -l < "$work/segments")" ] || die "$ref_filter loses lines."
  { grep '^;;' "$stm" || true; sed -E "s/$fields/\\1/" "$work/segments" | paste -d ' ' - "$work/words"; } > "$work/stm"
  stm=$work/stm
fi
merge_sweep "$pattern" "${merge[@]}"

glm=none
[ ! -f "$data/glm" ] || glm=$data/glm
settings=("$work"/new/score_*)
for job in "${!settings[@]}"; do
  save_job "$work/score.$((job + 1)).sh" \
    "$(dirname "$0")/sclite_job.sh" "$sctk" "$stm" "$glm" "$language" "${settings[job]}"
done
mkdir -p "$dir/scoring/log"
submit JOB=1:${#settings[@]} "$dir/scoring/log/sclite.JOB.log" bash "$work/score.JOB.sh" \
  || die "sclite failed. See $dir/scoring/log/sclite.*.log."

for new in "${settings[@]}"; do
  # The raw summary's total: sentences, words, correct, sub, del, ins, errors, sentence errors, NCE.
  tr -d '|' < "$new/ctm.filt.raw" | where=$dir/${new##*/}/$name.ctm.filt.sys awk '$1 == "Sum" {
    printf "%%WER %.2f [ %d / %d, %d ins, %d del, %d sub ] NCE %s %s\n",
      100 * $8 / ($3 ? $3 : 1), $8, $3, $7, $6, $5, (NF > 9 ? $10 : "none"), ENVIRON["where"] }'
done | LC_ALL=C sort -s -V -k 2,2 -k 16 | sed -n 1p > "$work/best_wer"
[ -s "$work/best_wer" ] || die "sclite gave no summary. See $dir/scoring/log/sclite.*.log."
publish "$dir" "$name"
tee "$dir/scoring/best_wer" < "$work/best_wer"
