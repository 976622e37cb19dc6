#!/usr/bin/env bash
# Train a confidence model on a decode of held-out speech, as <calibration-dir>/calibration.mdl.
# Usage: train_calibration.sh [options] <data-dir> <lang-dir|graph-dir> [<word-feats>] <decode-dir> <calibration-dir>
#   <word-feats>                  # lines of 'word id keep length [feature...]'
#   --lmwt <12> --decode-mbr <true|false>
#   --word-min-count <2>          # occurrences before a word gets weights of its own
#   --train-opts <options>        # more for 'kaldi-cnerr train', such as '--audio-model NAME' or '--correct'
#   --cmd <run.pl> --stage <0|1>  # 0: lattices to networks, and any listening, in jobs; 1: training
# e.g.: local/cnerr/train_calibration.sh data/dev data/lang exp/chain/decode_dev exp/chain/cal

cmd=run.pl
stage=0
lmwt=12
decode_mbr=true
word_min_count=
train_opts=
normalizer=
category_text=

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
[ $# = 4 ] || [ $# = 5 ] || usage
data=$1 lang=$2 decode=${*: -2:1} dir=${*: -1} word_feats=
[ $# = 4 ] || word_feats=$3

require_files "$data/text" ${word_feats:+"$word_feats"}
[ -z "$normalizer" ] || say "--normalizer is unused: held-out speakers decide it."
[ -z "$category_text" ] || say "--category-text is unused: the decode's words are counted."
find_model "$decode" "$lang"
find_filters
read -r -a more <<< "$train_opts"
pick_audio_options "${more[@]}"
# What the jobs hear reaches training through the cache.
ahead=("${listening[@]}")
[[ " ${ahead[*]} " != *" --audio-cache=off "* ]] || ahead=()
fan_out "$decode" "$dir" get_networks convert --format networks \
  --lang "$lang" --data "$data" --mdl "$mdl" --lmwt "$lmwt" --wip 0 --decode-mbr "$decode_mbr" \
  "${ahead[@]}"

train=("${parts[@]}" --lang "$lang" --data "$data" "${filters[@]}" "${more[@]}")
train+=(${listening:+--run-wav-commands})
train+=(${word_feats:+--word-feats "$word_feats"} ${word_min_count:+--min-count "$word_min_count"})
run_logged "$dir/log/train.log" "$cnerr" train "${train[@]}" -o "$dir/calibration.mdl"
echo "$lmwt" > "$dir/lmwt"
echo "$decode_mbr" > "$dir/decode_mbr"
