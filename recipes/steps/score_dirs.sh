# shellcheck shell=bash disable=SC2154  # common.sh and jobs.sh set the variables
# The score_* directories of a decode, which we share with Kaldi's scoring and with the user.
#
# Beside each CTM that a step writes is a hidden record of three lines: the CTM's checksum, the step
# and the scorer. A CTM without a record, or changed since, is someone else's.

record_of() { echo "${1%/*}/.${1##*/}.cnerr"; }

is_ours() { [ "$(sed -n 1p "$(record_of "$1")" 2> /dev/null)" = "$(cksum < "$1")" ]; }

# set_aside CTM: move it and its reports out of score_*, into $aside.
set_aside() {
  local from=${1%/*} file
  mkdir -p "$aside/${from##*/}"
  for file in "$1" "$1".{filt,protected,stm}*; do
    [ ! -e "$file" ] || mv "$file" "$aside/${from##*/}/"
  done
  rm -f "$(record_of "$1")"
  rmdir "$from" 2> /dev/null || true
}

# merge_sweep DIR_PATTERN OPTION...: merge the jobs' parts into $work/new/DIR_PATTERN/ctm.
merge_sweep() {
  local status=0
  rm -rf "$work/new"
  "$cnerr" merge "${parts[@]}" "${@:2}" -o "$work/new/$1/ctm" > /dev/null 2> "$work/merge.log" || status=$?
  if [ $status != 0 ]; then
    cat "$work/merge.log" >&2
    exit $status
  fi
  grep -a 'warning:' "$work/merge.log" >&2 || true
}

# publish DECODE_DIR NAME: move each $work/new/score_*/ctm* into the decode, as score_*/NAME.ctm*.
# This step's results from another scorer make way, and so does anyone else's CTM of the same path.
publish() {
  local decode=$1 name=$2 step=${0##*/} aside ctm new file record others=()
  aside=$(mktemp -u "$decode/scoring/set_aside/$(date +%Y%m%d-%H%M%S).XXX")
  for ctm in "$decode"/score_*/"$name.ctm"; do
    [ -f "$ctm" ] || continue
    new=$work/new/$(basename "${ctm%/*}")
    if is_ours "$ctm"; then
      mapfile -t record < "$(record_of "$ctm")"
      if [ "${record[1]}" = "$step" ] && [ "${record[2]}" != "$scorer_id" ]; then
        set_aside "$ctm"
      fi
    elif [ -d "$new" ]; then
      set_aside "$ctm"
    else
      others+=("${new##*/}")
    fi
  done
  [ ! -d "$aside" ] || say "moved earlier results, which this scorer did not give, to $aside"
  if [ ${#others[@]} != 0 ] && [ "$scorer_id" != posterior ]; then
    say "warning: $decode also has a $name.ctm that is not this model's, in ${others[*]}"
  fi

  for new in "$work"/new/score_*; do
    ctm=$decode/${new##*/}/$name.ctm
    mkdir -p "${ctm%/*}"
    printf '%s\n' "$(cksum < "$new/ctm")" "$step" "$scorer_id" > "$(record_of "$ctm")"
    for file in "$new"/ctm*; do
      mv "$file" "$ctm${file#"$new/ctm"}"
    done
  done
  rm -r "$work/new"
}
