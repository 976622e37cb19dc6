#!/usr/bin/env bash
# One job of score_sclite.sh: score <dir>/ctm, or its protected copy, into <dir>/ctm.filt.sys and its like.
# hubscr.pl hands paths to a shell, so it works on copies with plain names.
# Usage: sclite_job.sh <sctk-bin> <stm> <glm|none> <language> <dir>
set -euo pipefail

sctk=$(cd "$1" && pwd) stm=$2 glm=$3 language=$4 dir=$5
cat "$stm" > "$dir/ctm.stm"
[ "$glm" = none ] || cat "$glm" > "$dir/glm"
cd "$dir"
hyp=ctm
[ ! -f ctm.protected ] || hyp=ctm.protected

if [ "$glm" = none ]; then
  "$sctk/sclite" -r ctm.stm stm -h $hyp ctm "${dir##*/}" -F -D -f 0 -o sum rsum sgml dtl pra prf -O . -n ctm.filt
else
  "$sctk/hubscr.pl" -p "$sctk" -V -l "$language" -h hub5 -g glm -r ctm.stm $hyp
  if [ $hyp != ctm ]; then
    for report in "$hyp".filt*; do
      mv "$report" "ctm${report#"$hyp"}"
    done
  fi
fi
