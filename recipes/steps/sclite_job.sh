#!/usr/bin/env bash
# One job of score_sclite.sh: score the Nth CTM of a list, into <ctm>.filt.sys and its like.
# Usage: sclite_job.sh <sctk-bin> <stm> <glm|none> <language> <list> <N> [<suffix of the copy to score>]
set -euo pipefail

sctk=$1 stm=$2 glm=$3 language=$4 suffix=${7:-}
ctm=$(sed -n "$6p" "$5")
dir=$(dirname "$ctm")

rm -f "$ctm".filt*
cat "$stm" > "$dir/stm"
if [ "$glm" = none ]; then
  "$sctk/sclite" -r "$dir/stm" stm -h "$ctm$suffix" ctm -F -D -f 0 -o sum rsum sgml dtl pra prf \
    -O "$dir" -n "$(basename "$ctm").filt"
else
  "$sctk/hubscr.pl" -p "$sctk" -V -l "$language" -h hub5 -g "$glm" -r "$dir/stm" "$ctm$suffix"
  for report in ${suffix:+"$ctm$suffix".filt*}; do
    mv "$report" "$ctm${report#"$ctm$suffix"}"
  done
fi
