#!/usr/bin/env bash
# Write one CTM with confidences, by utterance, as <out-dir>/ctm.
# Usage: get_ctm_conf_fast.sh [options] <data-dir> <lang-dir|graph-dir> <decode-dir> <out-dir>
#   --model <file|dir|built-in>   # score with this, not the posterior, and with its settings
#   --lmwt <10> --wip <0.0> --beam <5>
#   --frame-shift <seconds>       # found beside the acoustic model if left out
#   --apply-opts <options>        # what else the model needs, such as '--second-opinion CTM'
#   --cmd <run.pl> --stage <0|1>  # 0: the jobs; 1: their merge
# e.g.: local/cnerr/get_ctm_conf_fast.sh data/test data/lang exp/chain/decode_test exp/chain/ctm_test

cmd=run.pl
stage=0
apply_opts=
frame_shift=
lmwt=
wip=
beam=
model=
# shellcheck disable=SC2034  # Kaldi's step takes this too, and does nothing with it
print_silence=false

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
[ $# = 4 ] || usage
data=$1 lang=$2 decode=$3 dir=$4

find_model "$decode" "$lang"
choose_scorer "$model" --lmwt 10 --wip 0 --beam 5
fan_out "$decode" "$dir" get_ctm \
  part --lang "$lang" --data "$data" --mdl "$mdl" "${scorer[@]}" ${lmwt:+--lmwt "$lmwt"} \
  ${wip:+--wip="$wip"} ${beam:+--beam "$beam"} ${frame_shift:+--frame-shift "$frame_shift"}

"$cnerr" merge "${parts[@]}" --data "$data" --by-utterance -o "$dir/ctm" > /dev/null
echo ${#parts[@]} > "$dir/num_jobs"
