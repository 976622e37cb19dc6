#!/usr/bin/env bash
# Write <out-dir>/ctm with plain posteriors and <out-dir>/ctm_calibrated with a model's, by utterance.
# Usage: apply_calibration.sh [options] <data-dir> <lang-dir|graph-dir> <decode-dir> <calibration-dir> <out-dir>
#   --apply-opts <options>        # what else the model needs, such as '--second-opinion CTM'
#   --cmd <run.pl> --stage <0|1>  # 0: the jobs; 1: their merge
# e.g.: local/cnerr/apply_calibration.sh data/test data/lang exp/chain/decode_test exp/chain/cal exp/chain/cal_test

cmd=run.pl
stage=0
apply_opts=

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
[ $# = 5 ] || usage
data=$1 lang=$2 decode=$3 calibration=$4 dir=$5

require_files "$calibration/calibration.mdl"
find_model "$decode" "$lang"
choose_scorer "$calibration"
fan_out "$decode" "$dir" get_ctm \
  part --lang "$lang" --data "$data" --mdl "$mdl" "${scorer[@]}"

"$cnerr" merge "${parts[@]}" --data "$data" --by-utterance \
  --posteriors "$dir/ctm" -o "$dir/ctm_calibrated" > /dev/null
