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

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=score_dirs.sh
. "$(dirname "$0")/score_dirs.sh"
[ $# = 3 ] || usage
data=$1 lang=$2 dir=$3

lmwts=$(lmwt_range "$min_lmwt" "$max_lmwt")
find_model "$dir" "$lang" "$iter"
choose_scorer "$model" --beam 5 --wip 0 --lmwts "$lmwts"
fan_out "$dir" "$dir/scoring" get_ctm \
  part --lang "$lang" --data "$data" --mdl "$mdl" "${scorer[@]}" ${beam:+--beam "$beam"}

merge=(--data "$data")
[ "$use_segments" = true ] || merge+=(--by-utterance)
merge_sweep "score_{lmwt}" "${merge[@]}"
publish "$dir" "$(basename "$data")"
