# shellcheck shell=bash disable=SC2154  # $cmd and $stage are the step's options
# Running a step's jobs through $cmd.
#
# run.pl and its like hand their arguments to a shell, and replace JOB wherever it stands. So each
# job's command is saved, quoted, as a script, and they see only its path and that of its log.

# take_turn DIR: wait until no other step is at work in DIR, which will hold scripts and logs.
# The lock is the kernel's, so it ends with the step, however that ends.
take_turn() {
  local special='[][:space:]'\''"\$`&|;<>()*?{}[]|JOB|^[-~#]'
  if [[ $1 =~ $special ]]; then
    die "$1: run.pl cannot keep logs under a path with a space, a shell character or 'JOB'." \
      "Rename the directory, or give a link to it."
  fi
  mkdir -p "$1"
  exec 9>> "$1/.cnerr_lock"
  flock -n 9 && return
  say "waiting for another step to finish in $1"
  flock 9 || say "warning: $1 cannot be locked, so run only one step at a time there."
}

# save_job SCRIPT COMMAND...
save_job() {
  printf 'set -x\nexec%s\n' "$(printf ' %q' "${@:2}")" > "$1"
}

# submit ARGUMENT...: the jobs do not inherit the lock, since they may outlive a step that is killed.
submit() {
  # shellcheck disable=SC2086  # $cmd holds its own options
  $cmd "$@" 9>&-
}

# A line for the command, and one for each file that the jobs read: its size and its date.
describe_jobs() {
  local path file
  echo "$*"
  for path in "$@"; do
    for file in "$path" "$path"/{words.txt,graph/Gr.fst,frame_shift}; do
      [ ! -f "$file" ] || echo "$file $(wc -c < "$file") $(date -r "$file" +%s.%N)"
    done
  done
}

# find_archives DECODE_DIR: set $archives to each job's lattices.
find_archives() {
  local job nj archive stale=()
  require_files "$1/num_jobs"
  nj=$(tr -d '[:space:]' < "$1/num_jobs")
  [[ $nj =~ ^[1-9][0-9]*$ ]] || die "$1/num_jobs does not hold a number. Correct it."
  archives=()
  for ((job = 1; job <= nj; job++)); do
    require_files "$1/lat.$job.gz"
    archives+=("$1/lat.$job.gz")
  done
  for archive in "$1"/lat.*.gz; do
    [[ " ${archives[*]} " == *" $archive "* ]] || stale+=("${archive##*/}")
  done
  [ ${#stale[@]} = 0 ] || say "warning: num_jobs is $nj, so not reading ${stale[*]}"
}

# fan_out DECODE_DIR DIR NAME COMMAND OPTION...
# Stage 0: run `kaldi-cnerr COMMAND` on each archive, with logs in DIR/log/NAME.*.log. Set $parts to
# the results, and $work to their directory, which is new, so that no job of an earlier run writes there.
# A later stage takes the results up only if they were all made from the same files and options.
fan_out() {
  local decode=$1 dir=$2 name=$3 command=$4 runs description job
  shift 4
  find_archives "$decode"
  take_turn "$dir"
  runs=$dir/parts/$(basename "$0" .sh)
  description=$(describe_jobs "$command" "${archives[@]}" "$@")
  if [ "$stage" -gt 0 ]; then
    for work in "$runs".?????? ""; do
      [ -n "$work" ] || die "$dir/parts is missing, or was made from other files or options. Run from --stage 0."
      [ "$description" != "$(cat "$work/done" 2> /dev/null)" ] || break
    done
  else
    mkdir -p "$dir/parts" "$dir/log"
    rm -rf "$runs".??????
    # Unlike mktemp's, this directory is as readable as the rest of the experiment.
    work=$(mktemp -u "$runs.XXXXXX")
    mkdir "$work"
    run_archives "$dir/log/$name" "$command" "$@"
    [ "$description" = "$(describe_jobs "$command" "${archives[@]}" "$@")" ] \
      || die "the lattices or the model changed while the jobs ran. Run the step again."
    echo "$description" > "$work/done"
  fi
  cat "$work/messages" >&2
  parts=()
  for ((job = 1; job <= ${#archives[@]}; job++)); do
    parts+=("$work/part.$job")
  done
}

# run_archives LOG_PREFIX COMMAND OPTION...: keep what the jobs have to say, once, in $work/messages.
run_archives() {
  local log=$1 command=$2 job logs=()
  shift 2
  for ((job = 1; job <= ${#archives[@]}; job++)); do
    save_job "$work/job.$job.sh" "$cnerr" "$command" "${archives[job - 1]}" "$@" -o "$work/part.$job"
    logs+=("$log.$job.log")
  done
  rm -f "${logs[@]}"
  if ! submit JOB=1:${#archives[@]} "$log.JOB.log" bash "$work/job.JOB.sh"; then
    grep -ahs -m 1 '^kaldi-cnerr.* error:' "${logs[@]}" | sed -n 1p >&2 || true
    die "a job failed. See $log.*.log."
  fi
  awk '/^kaldi-cnerr: (warning:|scoring with)/ && !seen[$0]++' "${logs[@]}" > "$work/messages"
}

# run_logged LOG COMMAND...: run one job, and repeat what it had to say.
run_logged() {
  local status=0
  save_job "$work/last_job.sh" "${@:2}"
  submit "$1" bash "$work/last_job.sh" || status=$?
  grep -a '^kaldi-cnerr' "$1" >&2 || true
  [ $status = 0 ] || die "a job failed. See $1."
}
