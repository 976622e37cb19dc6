# shellcheck shell=bash
# What the steps share. A step sets its options' defaults and then sources this, which parses them.

say() { echo "$0: $*" >&2; }

die() {
  say "error: $*"
  exit 1
}

# The opening comment of the step.
print_usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$0"; }

usage() {
  print_usage >&2
  exit 1
}

check_options() {
  while [[ ${1:-} == --* || ${1:-} == -h ]]; do
    if [ "$1" = --help ] || [ "$1" = -h ]; then
      print_usage
      exit 0
    fi
    [ $# -gt 1 ] || usage
    if [ "$1" != --cmd ] && [[ $2 == *[\$\`\"\\]* ]]; then
      die "$1 $2: parse_options.sh would take its \$, \`, \" or \\ for shell code. Use a value without them."
    fi
    shift 2
  done
}

check_options "$@"
[ -f ./path.sh ] && . ./path.sh
. parse_options.sh || die "the options were not parsed. Run the step from a recipe whose path.sh puts utils/ on PATH."
set -euo pipefail

# shellcheck disable=SC2154
[[ $stage =~ ^-?[0-9]+$ ]] || die "--stage $stage is not a whole number."

# By its full path, which a cluster's nodes can run whatever their PATH is.
# shellcheck disable=SC2034
cnerr=$(command -v kaldi-cnerr) || die "kaldi-cnerr is not on PATH. Add it in path.sh."

require_files() {
  local file
  for file in "$@"; do
    [ -f "$file" ] || die "$file does not exist. Check the arguments."
  done
}

# A lang or graph directory, or a Vosk model's folder.
is_lang() { [ -f "$1/words.txt" ] || [ -f "$1/am/final.mdl" ]; }

# find_model DECODE_DIR LANG_DIR [ITER]: set $mdl to the acoustic model.
find_model() {
  local name=${3:-final}.mdl beside
  is_lang "$2" || require_files "$2/words.txt"
  beside=$(dirname "$1")/$name
  for mdl in "$1/$name" "$beside" "$2/am/$name"; do
    [ ! -f "$mdl" ] || return 0
  done
  require_files "$beside"
}

# Set $ref_filter to the recipe's own normalisation of references, and $filters to the arguments for
# both sides. As in Kaldi's scoring, a side's own filter comes before the one for both.
# shellcheck disable=SC2034
find_filters() {
  local side filter
  filters=() ref_filter=
  for side in ref hyp; do
    filter=local/wer_${side}_filter
    [ -f $filter ] || filter=local/wer_output_filter
    [ -f $filter ] || continue
    [ -x $filter ] || die "$filter is not executable, so Kaldi's scoring skips it. Run chmod +x on it, or remove it."
    filters+=("--$side-filter" "$filter")
    [ $side = hyp ] || ref_filter=$filter
  done
}

# lmwt_range MIN MAX: print the LM weights of a sweep.
lmwt_range() {
  [[ $1 =~ ^[0-9]+$ && $2 =~ ^[0-9]+$ ]] || die "--min-lmwt and --max-lmwt must be whole numbers, not $1 and $2."
  [ "$1" -le "$2" ] || die "--min-lmwt is above --max-lmwt."
  seq -s , "$1" "$2"
}

# choose_scorer MODEL OPTION...: set $scorer to the arguments that score with MODEL, which is a file,
# a calibration directory, 'built-in', or empty for the plain posterior. The options are the step's
# defaults, which a trained model replaces. $scorer_id tells this scorer from any other.
# shellcheck disable=SC2034,SC2154
choose_scorer() {
  local model=$1 more
  shift
  [ ! -d "$model" ] || model=$model/calibration.mdl
  case $model in
    "") scorer=(--posterior "$@") scorer_id=posterior ;;
    built-in) scorer=("$@") scorer_id=built-in ;;
    *)
      require_files "$model"
      # As Kaldi's own steps do, we run the commands in wav.scp, if the model listens.
      scorer=(--model "$model" --run-wav-commands) scorer_id="model $(cksum < "$model")"
      ;;
  esac
  read -r -a more <<< "$apply_opts"
  scorer+=("${more[@]}")
}

# pick_audio_options OPTION...: set $listening to those that choose how to listen, with leave to run
# the commands in wav.scp. It is empty if there are none.
pick_audio_options() {
  listening=()
  while [ $# != 0 ]; do
    case $1 in
      --audio-*=*) listening+=("$1") ;;
      --audio-*) listening+=("$1=${2:-}") ;;
    esac
    shift
  done
  [ ${#listening[@]} = 0 ] || listening+=(--run-wav-commands)
}

# shellcheck source=jobs.sh
. "$(dirname "$0")/jobs.sh"
