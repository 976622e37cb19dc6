#!/usr/bin/env bash
# A small stand-in for Kaldi's run.pl: run.pl [JOB=1:N] LOG COMMAND..., one job after another.
range=1:1
if [[ $1 == JOB=* ]]; then
  range=${1#JOB=}
  shift
fi
status=0
for job in $(seq "${range%:*}" "${range#*:}"); do
  words=("${@//JOB/$job}")
  mkdir -p "$(dirname "${words[0]}")"
  "${words[@]:1}" > "${words[0]}" 2>&1 || status=1
done
exit $status
