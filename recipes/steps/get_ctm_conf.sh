#!/usr/bin/env bash
# Write a CTM with confidences for each LM weight, as <decode-dir>/score_<LMWT>/<data's name>.ctm.
# Usage: get_ctm_conf.sh [options] <data-dir> <lang-dir|graph-dir> <decode-dir>
#   --model <file|dir|built-in>   # score with this, not the posterior; its LM weight is the only one
#   --min-lmwt <5> --max-lmwt <20> --beam <5>
#   --use-segments <true|false>   # times and ids of the recordings, if there is a segments file
#   --iter <final>                # the acoustic model
#   --apply-opts <options>        # what else the model needs, such as '--second-opinion CTM'
#   --cmd <run.pl> --stage <0|1>  # 0: the jobs; 1: their merge
# e.g.: local/cnerr/get_ctm_conf.sh --model exp/chain/cal data/test data/lang exp/chain/decode_test

cmd=run.pl
stage=0
apply_opts=
min_lmwt=5
max_lmwt=20
use_segments=true
iter=final
beam=
model=

[ -f ./path.sh ] && . ./path.sh
. parse_options.sh || exit 1
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || usage
data=$1 lang=$2 dir=$3
name=$(basename "$data")

require_files "$lang/words.txt"
[ "$min_lmwt" -le "$max_lmwt" ] || die "--min-lmwt is above --max-lmwt."
find_model "$dir" "$iter"
choose_scorer "$model" --beam 5 --wip 0 --lmwts "$(seq -s , "$min_lmwt" "$max_lmwt")"
fan_out "$dir" "$dir/scoring/get_ctm_$name" "$dir/scoring/log/get_ctm" \
  part --lang "$lang" --data "$data" --mdl "$mdl" "${scorer[@]}" ${beam:+--beam "$beam"}

merge=("${parts[@]}" -o "$dir/score_{lmwt}/$name.ctm")
! $use_segments || merge+=(--data "$data")
"$cnerr" merge "${merge[@]}" > /dev/null
