# shellcheck shell=bash
# What the steps share. They source it once their options are parsed.

set -euo pipefail

die() {
  echo "$0: error: $*" >&2
  exit 1
}

# Print the opening comment of the step.
usage() {
  sed -n '2,/^$/s/^# \{0,1\}//p' "$0" >&2
  exit 1
}

require_files() {
  local file
  for file in "$@"; do
    [ -f "$file" ] || die "$file does not exist. Check the arguments."
  done
}

# By its full path, which a cluster's nodes can run whatever their PATH is.
cnerr=$(command -v kaldi-cnerr) || die "kaldi-cnerr is not on PATH. Add it in path.sh."

# The recipe's own normalisation of words, for the steps that compare them with references.
filters=()
for side in ref hyp; do
  [ ! -f local/wer_${side}_filter ] || filters+=("--$side-filter" "local/wer_${side}_filter")
done

# find_model DECODE_DIR [ITER]: set $mdl to the acoustic model.
find_model() {
  mdl=$1/${2:-final}.mdl
  [ -f "$mdl" ] || mdl=$(dirname "$1")/${2:-final}.mdl
  require_files "$mdl"
}

# choose_scorer MODEL OPTION...: set $scorer to the arguments that score with MODEL, which is a file,
# a calibration directory, 'built-in', or empty for the plain posterior. The options are the step's
# defaults, which a trained model replaces.
# shellcheck disable=SC2034,SC2154
choose_scorer() {
  local model=$1 more
  shift
  [ ! -d "$model" ] || model=$model/calibration.mdl
  case $model in
    "") scorer=(--posterior "$@") ;;
    built-in) scorer=("$@") ;;
    *) require_files "$model" && scorer=(--model "$model") ;;
  esac
  read -r -a more <<< "$apply_opts"
  scorer+=("${more[@]}")
}

# A line for the command, and one for each file that the jobs read: its size and its date.
describe_jobs() {
  local path
  echo "$*"
  for path in "$@"; do
    [ ! -d "$path" ] || path=$path/words.txt
    [ ! -f "$path" ] || echo "$path $(wc -c < "$path") $(date -r "$path" +%s.%N)"
  done
}

# fan_out DECODE_DIR WORK_DIR LOG_PREFIX COMMAND OPTION...
# Stage 0: run `kaldi-cnerr COMMAND` on each archive through $cmd, and set $parts to the results.
# A later stage takes the results up only if they were all made from the same files and options.
# shellcheck disable=SC2154  # $cmd and $stage are the step's options
fan_out() {
  local decode=$1 work=$2 log=$3 command=$4 job nj archives=() stale=() archive description
  shift 4
  require_files "$decode/num_jobs"
  nj=$(tr -d '[:space:]' < "$decode/num_jobs")
  [[ $nj =~ ^[1-9][0-9]*$ ]] || die "$decode/num_jobs does not hold a number. Correct it."
  parts=()
  for ((job = 1; job <= nj; job++)); do
    archives+=("$decode/lat.$job.gz")
    parts+=("$work/part.$job")
  done
  require_files "${archives[@]}"
  for archive in "$decode"/lat.*.gz; do
    [[ " ${archives[*]} " == *" $archive "* ]] || stale+=("${archive##*/}")
  done
  [ ${#stale[@]} = 0 ] || echo "$0: warning: num_jobs is $nj, so not reading ${stale[*]}" >&2

  description=$(describe_jobs "$command" "${archives[@]}" "$@")
  if [ "$stage" -gt 0 ]; then
    [ "$description" = "$(cat "$work/done" 2> /dev/null)" ] \
      || die "$work is missing, or was made from other files or options. Run from --stage 0."
    return
  fi
  mkdir -p "$work" "$(dirname "$log")"
  rm -f "$work/done" "$work"/part.* "$log".[0-9]*.log
  # shellcheck disable=SC2086  # $cmd holds its own options
  if ! $cmd JOB=1:"$nj" "$log.JOB.log" \
    "$cnerr" "$command" "$decode/lat.JOB.gz" "$@" -o "$work/part.JOB"; then
    grep -h -m 1 '^kaldi-cnerr.* error:' "$log".[0-9]*.log | sed -n 1p >&2 || true
    die "a job failed. See $log.*.log."
  fi
  grep -h '^kaldi-cnerr: warning:' "$log".[0-9]*.log >&2 || true
  echo "$description" > "$work/done"
}

# run_logged LOG COMMAND...: run one job through $cmd, and repeat what it had to say.
run_logged() {
  local status=0
  # shellcheck disable=SC2086
  $cmd "$@" || status=$?
  grep '^kaldi-cnerr' "$1" >&2 || true
  [ $status = 0 ] || die "a job failed. See $1."
}
