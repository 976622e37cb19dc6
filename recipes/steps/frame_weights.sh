#!/usr/bin/env bash
# Write a confidence for each lattice frame, as <out-dir>/weights.scp, like best_path_weights.sh.
# Usage: frame_weights.sh [options] <data-dir> [<lang-dir|graph-dir>] <decode-dir> <out-dir>
#   --lang <dir>                  # else the one graph directory beside the decode, data/lang or lang
#   --model <file|dir|built-in>   # (built-in); a trained model's settings replace --acwt
#   --acwt <0.1>
#   --apply-opts <options>        # what else the model needs, such as '--second-opinion CTM'
#   --cmd <run.pl> --stage <0|1>  # 0: the jobs; 1: their merge
# e.g.: local/cnerr/frame_weights.sh --model exp/chain/cal data/unsup exp/chain/decode_unsup exp/chain/weights

cmd=run.pl
stage=0
apply_opts=
acwt=0.1
model=built-in
lang=

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
[ $# = 3 ] || [ $# = 4 ] || usage
data=$1 decode=${*: -2:1} dir=${*: -1}
if [ $# = 4 ]; then
  is_lang "$2" || die "$2 has no words.txt. Weights come from words, so give no <ali-dir>."
  lang=$2
fi

graphs=("$(dirname "$decode")"/graph*)
[ ${#graphs[@]} = 1 ] || graphs=()
for place in "${graphs[@]}" data/lang lang; do
  [ -n "$lang" ] || [ ! -f "$place/words.txt" ] || lang=$place
done
[ -n "$lang" ] || die "found no lang or graph directory. Give --lang."
find_model "$decode" "$lang"
choose_scorer "$model" --lmwt "$(awk -v acwt="$acwt" 'BEGIN { print (acwt > 0 ? 1 / acwt : 0) }')" --wip 0
fan_out "$decode" "$dir" get_weights \
  weights --lang "$lang" --data "$data" --mdl "$mdl" "${scorer[@]}"

# One archive, so that the script file does not point into parts that a rerun removes.
"$cnerr" merge "${parts[@]}" --data "$data" --weights -o "$dir/weights.ark"
echo ${#parts[@]} > "$dir/num_jobs"
